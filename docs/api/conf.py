"""Sphinx's settings for the API reference, which `make docs` builds."""

import re

project = "kronbench"
extensions = ["sphinx.ext.autodoc", "sphinx.ext.napoleon"]
default_role = "code"
autodoc_default_options = {
    "members": True,
    "undoc-members": True,
    "inherited-members": True,
}
autodoc_typehints = "none"
napoleon_use_param = False
napoleon_custom_sections = [("Attributes", "params_style")]
html_theme_options = {"page_width": "1200px", "sidebar_width": "300px"}


def describe_on_the_next_line(app, what, name, obj, options, lines):
    """Our docstrings write `name : what it means`, where NumPy's style would expect a type."""
    lines[:] = re.sub(r"(?m)^(\w[\w, ]*) : ", r"\1\n    ", "\n".join(lines)).split("\n")


def keep_plain_text(app, what, name, obj, options, lines):
    """Outside code, reStructuredText would take `mean_`, `|x|` and `*shape` for markup."""
    markup = r"(`[^`]*`|\*\*.*?\*\*|\(\*.*?\*\)|^\s*\* )|(?:(?<=\w)_\b|[|*])"
    lines[:] = [re.sub(markup, lambda match: match[1] or "\\" + match[0], line) for line in lines]


def skip_scikit_learns(app, what, name, obj, skip, options):
    """Its own manual describes the methods that every estimator has."""
    return True if str(getattr(obj, "__module__", "")).startswith("sklearn") else None


def setup(app):
    app.connect("autodoc-process-docstring", describe_on_the_next_line, priority=0)
    app.connect("autodoc-process-docstring", keep_plain_text, priority=1000)
    app.connect("autodoc-skip-member", skip_scikit_learns, priority=0)
