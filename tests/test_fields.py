"""A field is declared once, and the places that must spell it out agree with that declaration."""

import memreplay
from eventlog.events import Fields


def test_the_log_the_keyword_arguments_and_the_views_have_every_declared_field(project):
    declared = set(memreplay.FIELDS)
    assert set(Fields.__struct_fields__) == declared | {"key", "anchors", "deleted", "superseded_by"}
    assert set(memreplay.FieldValues.__annotations__) == declared - {"type", "title"}
    assert declared <= set(project.query("FROM memories").columns)
