from kronbench.report.sections import imputation, structure, uncertainty


def test_error_bars_open_with_the_answer(draft):
    for method, shares in {"good": (0.89, 0.91), "bold": (0.9, 0.7), "shy": (0.99, 0.99)}.items():
        for condition, share in zip(("random", "block"), shares, strict=True):
            draft.score(("imputation", "d", condition), method, "coverage", [share])
    bold, good, shy = (block.text for block in uncertainty.section(draft.study()).blocks[:3])
    assert "too narrow (under 85%) in 1 of 2 cases" in bold and "least on d, fixed rectangle" in bold
    assert "about right: they hold 89.0 to 91.0%" in good
    assert "too wide (over 95%) in 2 of 2 cases" in shy


def test_a_mask_is_defined_where_it_is_used(draft):
    where = ("imputation", "d", "dead_lines")
    study = draft.score(where, "a", "mse", [1]).score(where, "a", "n_test", [10]).study()
    assert "dead lines (whole rows and columns" in imputation.section(study).blocks[1].text


def test_the_pictures_call_the_axes_what_the_file_does(draft):
    study = draft.everything("d", ["a"], splits=1).study()
    study.provenance["datasets"]["d"].update(row_name="electrode", col_name="time")
    drawing = structure.section(study).blocks[1].drawing
    texts = {each.get_text() for each in drawing.findobj(lambda artist: hasattr(artist, "get_text"))}
    assert {"electrode", "time"} <= texts and "rows" not in texts
