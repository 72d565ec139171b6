"""All settings, from the environment. docs/administration.md lists the variables."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from django.utils.functional import lazy
from platformdirs import user_data_path

from muralsite import __version__
from muralsite.secret import stored_secret

PACKAGE = Path(__file__).resolve().parent
# A wheel carries `static` and `templates` inside the package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

DATA_DIR = Path(os.environ.get("MURALSITE_DATA_DIR") or user_data_path("muralsite")).expanduser().resolve()
# Commands that only work on files must run without it; `up` names the cause if it cannot be made.
with suppress(OSError):
    DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
os.environ.setdefault("MURALSITE_MODELS_DIR", str(DATA_DIR / "models"))

DEBUG = False
SECRET_KEY = os.environ.get("MURALSITE_SECRET_KEY") or lazy(stored_secret, str)(DATA_DIR / "secret-key")

SITE_URL = os.environ.get("MURALSITE_URL", "").rstrip("/")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *filter(None, [urlsplit(SITE_URL).hostname])]
CSRF_TRUSTED_ORIGINS = [SITE_URL] if SITE_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SITE_URL.startswith("https:")
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if SESSION_COOKIE_SECURE else 0
# Not ours to decide: the proxy that ends TLS redirects plain HTTP, and HSTS for subdomains or in browsers' preload
# lists would bind other sites of the same institution.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W008", "security.W021"] if SESSION_COOKIE_SECURE else []
# Cookies ignore the port, so Django's default names would clash with any other site on localhost.
SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "muralsite_session", "muralsite_csrf"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "muralsite",
    "muralsite.accounts",
    "muralsite.jobs",
    "muralsite.operations",
    "annotations",
    "inpaint_app",
    "inpaint_app.preview",
    "inpaint_app.tuning",
    "inpaint_app.detection",
    "inpaint_app.lab",
    "inpaint_app.review",
    "inpaint_app.gallery",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    # Private unless a view says otherwise. The API has its own default, below.
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "muralsite.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["django.templatetags.i18n", "django.templatetags.static"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
            ],
        },
    }
]

DATABASES: dict[str, Any]
if os.environ.get("DATABASE_URL"):
    DATABASES = {"default": dj_database_url.config(conn_health_checks=True)}
    # The pool doubles its pause between tries to reconnect. After a minute, the next request starts afresh.
    DATABASES["default"].setdefault("OPTIONS", {})["pool"] = {"min_size": 1, "max_size": 20, "reconnect_timeout": 60}
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": DATA_DIR / "muralsite.sqlite3",
            "OPTIONS": {
                # A deferred transaction that later writes fails at once when busy, whatever the timeout.
                "transaction_mode": "IMMEDIATE",
                "timeout": 30,
                # The cache grows only as it is used. In the default 2 MB, a large catalogue's joins reread every page.
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA cache_size=-65536",
            },
            # On disk, so that tests meet the same locking.
            "TEST": {"NAME": DATA_DIR / "test.sqlite3"},
        }
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

BROKER_DIR = DATA_DIR / "queue"
CELERY_BROKER_URL = os.environ.get("REDIS_URL") or "filesystem://localhost//"
REDIS_OPTIONS: dict[str, Any] = {
    # The sweep repeats lost messages. With this on, a worker that ends a job while Redis is down takes no more.
    "ack_emulation": False,
    # No request waits for a broker that is down.
    "max_retries": 0,
    "socket_connect_timeout": 2,
    "socket_timeout": 5,
}
if os.environ.get("REDIS_URL"):
    CELERY_BROKER_TRANSPORT_OPTIONS = REDIS_OPTIONS
else:
    CELERY_BROKER_TRANSPORT = "muralsite.jobs.file_broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(BROKER_DIR),
        "data_folder_out": str(BROKER_DIR),
        "polling_interval": 0.1,
    }
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
# A busy worker must leave the next job for an idle one.
CELERY_TASK_ACKS_LATE = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
JOB_LEASE_SECONDS = float(os.environ.get("MURALSITE_LEASE_SECONDS", 20))

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL, LOGIN_REDIRECT_URL, LOGOUT_REDIRECT_URL = "login", "home", "home"

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English")]
TIME_ZONE = os.environ.get("MURALSITE_TIME_ZONE", "UTC")

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
# Served from where they lie, so there is no collectstatic step to forget.
SERVESTATIC_USE_FINDERS = True
SERVESTATIC_MAX_AGE = 0
# Bounds a body that is read whole. Files in forms are not counted, and `muralsite.api` holds JSON to less.
DATA_UPLOAD_MAX_MEMORY_SIZE = 64 * 2**20
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.TemporaryFileUploadHandler"]

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "muralsite.accounts.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": [
        "muralsite.api.BoundedJSON",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    # OPTIONS would describe each route a second time, and less truly than the schema does.
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "muralsite.api.IgnoreAccept",
    "DEFAULT_PAGINATION_CLASS": "muralsite.pagination.Pages",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "muralsite.api.exception_handler",
    # An error may echo half a surrogate pair, which UTF-8 cannot encode.
    "UNICODE_JSON": False,
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Muralsite",
    "DESCRIPTION": "Make a token on your account page and send it as `Authorization: Token <token>`.",
    "VERSION": __version__,
    "SCHEMA_PATH_PREFIX": "/api/",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {"InvitationRoleEnum": "muralsite.accounts.models.Role"},
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    # Deep links would stand inside buttons, which screen readers cannot announce.
    "SWAGGER_UI_SETTINGS": {"deepLinking": False, "validatorUrl": None},
}

JSON_LOGS = os.environ.get("MURALSITE_LOG_FORMAT") == "json"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
        "json": {"()": "muralsite.logs.JsonLines"},
    },
    "filters": {"secrets": {"()": "muralsite.logs.WithoutSecrets"}},
    "handlers": {
        "console": {
            "class": "logging.StreamHandler",
            "filters": ["secrets"],
            "formatter": "json" if JSON_LOGS else "plain",
        }
    },
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        # A line for each job suits a collector, and would bury the link that `up` prints on a terminal.
        "muralsite": {"level": "DEBUG" if JSON_LOGS else "INFO"},
        # Refused requests would log the secrets in invitation and study links.
        "django": {"level": "ERROR"},
    },
}
