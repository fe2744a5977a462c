"""The station for `gunicorn wsgi:app`. docs/station.md gives the flags."""

from app.web.hosted import hosted_app

app = hosted_app()
