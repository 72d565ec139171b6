from inpaint_app.gallery.models.catalogue import Entry
from inpaint_app.gallery.models.publishing import Exhibit, Gallery
from inpaint_app.gallery.models.versions import Composite, Derivative, Kind, Pick

__all__ = ["Composite", "Derivative", "Entry", "Exhibit", "Gallery", "Kind", "Pick"]
