"""Parameters of the chapter `audit`."""

from pydantic import BaseModel, Field


class Audit(BaseModel):
    audit_replies: str = Field(
        "", description="Path of your table of replies, as `biasbook audit` reads it; empty for the recorded feedback."
    )
    audit_marked: str = Field("", description="The one condition to audit; empty for every contrast in the replies.")
    audit_against: str = Field("", description="The condition to compare with; empty for each one's usual comparison.")
