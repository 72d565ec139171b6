from rest_framework.routers import SimpleRouter

from inpaint_app.preview.api import Previews

router = SimpleRouter()
router.register("api/previews", Previews)

urlpatterns = router.urls
