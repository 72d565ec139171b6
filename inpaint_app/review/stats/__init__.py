"""The statistics of a study. Nothing here touches the database, so a file of votes gets the same analysis."""
