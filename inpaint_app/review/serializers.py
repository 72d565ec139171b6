from typing import Any

from django.db import transaction
from django.urls import reverse
from django.utils.translation import gettext as _
from rest_framework import serializers

from annotations.api.access import curated
from inpaint_app.review import drafting
from inpaint_app.review.links import volunteer_link
from inpaint_app.review.models import Anchor, Crop, Study
from inpaint_app.review.presets import MOST_POINTS, PRESET_NAMES
from inpaint_app.review.stats.ratings import likeness
from muralsite.api import caller
from muralsite.jobs.api import JobSerializer

MOST_CRITERIA = 8
BOUNDS = {
    "points": (2, MOST_POINTS),
    "crop_side": (128, 1024),
    "crops_per_mural": (1, 8),
    "crops_per_rater": (2, 1000),
    "practice": (0, 10),
}


class CriterionSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=40)
    question = serializers.CharField(max_length=200)


class SetField(serializers.ListField):
    def to_internal_value(self, data: Any) -> list[Any]:
        return list(dict.fromkeys(super().to_internal_value(data)))


class MuralsField(SetField):
    def get_attribute(self, instance: Study) -> list[Any]:
        # A launched study keeps its pictures of a mural that is deleted later.
        chosen = (
            instance.restorations.all()
            if instance.launched_at
            else instance.restorations.filter(mural__deleted_at=None)
        )
        return sorted({each.mural_id for each in chosen})


class StudySerializer(serializers.ModelSerializer):
    collection = serializers.UUIDField(source="collection_id")
    murals = MuralsField(child=serializers.UUIDField(), required=False, help_text="By default, those restored.")
    methods = SetField(child=serializers.CharField(max_length=100), required=False, max_length=20)
    preset = serializers.ChoiceField(PRESET_NAMES, required=False, write_only=True, help_text="Scale and criteria.")
    criteria = serializers.ListField(
        child=serializers.DictField(child=serializers.CharField()),
        required=False,
        min_length=1,
        max_length=MOST_CRITERIA,
        help_text="Each has a `name` and a `question`.",
    )
    anchors = SetField(child=serializers.ChoiceField(Anchor.choices), required=False)
    launch = serializers.BooleanField(required=False, write_only=True, help_text="Launch it in the same step.")
    state = serializers.CharField(read_only=True, help_text="`draft`, `preparing`, `open` or `closed`.")
    job = JobSerializer(read_only=True, help_text="The choosing of crops, or the freezing of pictures.")
    link = serializers.SerializerMethodField(help_text="For volunteers.")
    page = serializers.SerializerMethodField()

    class Meta:
        model = Study
        read_only_fields = ["launched_at", "fingerprint", "withdrawals"]
        fields = ["id", "collection", "title", "state", "open", "link", "page", "launch", "murals", "methods", "preset"]
        fields += [*drafting.DESIGN, "job", *read_only_fields, "created_at"]
        extra_kwargs = {
            **{name: {"required": False} for name in ("low_label", "high_label", "consent", "instructions")},
            **{name: {"min_value": low, "max_value": high} for name, (low, high) in BOUNDS.items()},
        }

    def get_link(self, study: Study) -> str:
        return volunteer_link(self.context["request"], study)

    def get_page(self, study: Study) -> str:
        return reverse("study", args=[study.pk])

    def validate_criteria(self, given: list[dict[str, str]]) -> list[dict[str, str]]:
        # Checked apart from the study, since in a PATCH a nested serializer would let half a criterion through.
        criteria = CriterionSerializer(data=given, many=True)
        if not criteria.is_valid():
            raise serializers.ValidationError(
                _("Each needs a name of up to 40 characters and a question of up to 200.")
            )
        if len({likeness(each["name"]) for each in criteria.validated_data}) < len(given):
            raise serializers.ValidationError(_("Two criteria have the same name."))
        return criteria.validated_data

    @transaction.atomic
    def create(self, validated_data: dict[str, Any]) -> Study:
        user, launch = caller(self.context["request"]), validated_data.pop("launch", False)
        collection = curated(self.context["request"], validated_data.pop("collection_id"))
        study = drafting.start(collection, user, **validated_data)
        if launch:
            drafting.launch(study)
        return study

    @transaction.atomic
    def update(self, instance: Study, validated_data: dict[str, Any]) -> Study:
        validated_data.pop("collection_id", None)
        launch = validated_data.pop("launch", False)
        never_frozen = {name: validated_data.pop(name) for name in ("title", "open") if name in validated_data}
        if validated_data:
            drafting.revise(instance, caller(self.context["request"]), **validated_data)
        if launch:
            drafting.launch(instance)
        Study.objects.filter(pk=instance.pk).update(**never_frozen)
        instance.refresh_from_db()
        return instance


class OutlookSerializer(serializers.Serializer):
    trials = serializers.IntegerField(help_text="For each volunteer, with practice and anchors.")
    minutes = serializers.IntegerField()
    megabytes = serializers.IntegerField()
    raters_needed = serializers.IntegerField(help_text="For 15 votes on every stimulus.")
    warnings = serializers.ListField(child=serializers.CharField())


class CropSerializer(serializers.ModelSerializer):
    class Meta:
        model = Crop
        read_only_fields = ["study", "mural", "width", "height", "practice"]
        fields = ["id", "left", "top", *read_only_fields]

    def update(self, instance: Crop, validated_data: dict[str, Any]) -> Crop:
        drafting.move(instance, **{"left": instance.left, "top": instance.top, **validated_data})
        return instance


class PictureSerializer(serializers.Serializer):
    method = serializers.CharField(default="", allow_blank=True)
    anchor = serializers.ChoiceField(Anchor.choices, default="", allow_blank=True, help_text="In place of a method.")
