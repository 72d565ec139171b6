from rest_framework.routers import SimpleRouter

from muralsite.jobs.api import Jobs

router = SimpleRouter()
router.register("api/jobs", Jobs)
urlpatterns = router.urls
