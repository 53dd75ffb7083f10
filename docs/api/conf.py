"""Sphinx's settings for the API reference, which `make docs` builds."""

import inspect
import re

project = "kronbench"
extensions = ["sphinx.ext.autodoc"]
default_role = "code"
autodoc_default_options = {"members": True, "undoc-members": True, "inherited-members": True}
autodoc_typehints = "none"
html_theme_options = {"page_width": "1200px", "sidebar_width": "300px"}

HEADING = re.compile(r"^(\w+)\n-{3,}$", re.MULTILINE)
ENTRY = re.compile(r"^(\w+(?:, \w+)*) ?: ", re.MULTILINE)  # `name, other : what they mean`
FORMULA = re.compile(r"\n\n(?= {4})")  # an indented paragraph
# Outside `code`, reStructuredText would take `mean_`, `|x|` and `*shape` for markup.
MARKUP = re.compile(r"(`[^`]*`|\n\n::\n\n(?: {4}.*\n?)+)|(?<=\w)_\b|[|*]")


def to_restructured_text(app, what, name, obj, options, lines):
    """Our docstrings are plain text, written to be read in the source and by `help`."""
    text = FORMULA.sub("\n\n::\n\n", "\n".join(lines))
    text = ENTRY.sub(r"`\1`\n    ", HEADING.sub(r".. rubric:: \1\n", text))
    lines[:] = MARKUP.sub(lambda match: match[1] or "\\" + match[0], text).split("\n")


def is_left_out(app, what, name, obj, skip, options):
    """A class's docstring describes its attributes, and scikit-learn's manual what every estimator has."""
    if what == "module":
        return None
    is_ours = str(getattr(obj, "__module__", "")).startswith(("kroncov", "kronbench"))
    return None if inspect.isfunction(obj) and is_ours else True


def setup(app):
    app.connect("autodoc-process-docstring", to_restructured_text)
    app.connect("autodoc-skip-member", is_left_out)
