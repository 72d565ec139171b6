from rest_framework.routers import SimpleRouter

from inpaint_app.detection.api import Losses, Suggestions

router = SimpleRouter()
router.register("api/murals", Suggestions, basename="detection")
router.register("api/restorations", Losses, basename="judged")

urlpatterns = router.urls
