from annotations.models.collections import Collection, DamageClass, Mural, Treatment
from annotations.models.masks import DraftTile, Edit, FrozenTile, MaskSet, Revision, Status
from annotations.models.references import Reference
from annotations.models.teamwork import Assignment, Comment
from annotations.models.uploads import Upload

__all__ = [
    "Assignment",
    "Collection",
    "Comment",
    "DamageClass",
    "DraftTile",
    "Edit",
    "FrozenTile",
    "MaskSet",
    "Mural",
    "Reference",
    "Revision",
    "Status",
    "Treatment",
    "Upload",
]
