from annotations.models.collections import Collection, DamageClass, Mural, Treatment
from annotations.models.masks import DraftTile, Edit, FrozenTile, MaskSet, Revision

__all__ = [
    "Collection",
    "DamageClass",
    "DraftTile",
    "Edit",
    "FrozenTile",
    "MaskSet",
    "Mural",
    "Revision",
    "Treatment",
]
