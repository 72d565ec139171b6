"""What a study asks, unless its curator says otherwise."""

from typing import Any

from django.utils.translation import gettext as _

# One key for each score: 1 to 9, and 0.
MOST_POINTS = 10
DEFAULT_PRESET = "single"
PRESET_NAMES = (DEFAULT_PRESET, "criteria")


def presets() -> dict[str, dict[str, Any]]:
    """The studies of the two papers: APLDiff's, and the line-guided GAN's."""
    ends = {"low_label": _("Not at all"), "high_label": _("Completely")}
    single = [(_("Overall"), _("How convincing is the restoration?"))]
    criteria = [
        (_("Structure"), _("Do lines and shapes continue correctly?")),
        (_("Colour"), _("Do the colours match the paint around them?")),
        (_("Texture"), _("Does the surface match the paint around it?")),
        (_("Realism"), _("Does it look like an undamaged painting?")),
    ]
    return {
        preset: {"points": points, **ends, "criteria": [{"name": name, "question": text} for name, text in asked]}
        for preset, points, asked in zip(PRESET_NAMES, (MOST_POINTS, 5), (single, criteria), strict=True)
    }


def starting_texts() -> dict[str, str]:
    return {
        "consent": _(
            "This study compares ways of digitally restoring damaged wall paintings. Taking part is voluntary, and "
            "you must be 18 or older. The results may be published, without anything that identifies you."
        ),
        "instructions": _(
            "Each trial shows a detail of a damaged wall painting beside a digital restoration of it. Judge only the "
            "restoration, not the painting. Use the whole scale: there are no right answers. Turn off any night mode "
            "or colour filter on your screen."
        ),
    }
