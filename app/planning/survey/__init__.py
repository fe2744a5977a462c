"""Routes for a survey."""

from app.planning.survey.member import Member

__all__ = ["Member"]
