from django.utils.translation import gettext_lazy as _

KIND_LABELS = {
    "peeling": _("peeling"),
    "wrinkle": _("wrinkles"),
    "crack": _("cracks"),
    "mould": _("mould"),
    "random": _("random strokes"),
}
