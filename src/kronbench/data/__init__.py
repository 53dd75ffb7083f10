"""From files to the arrays that experiments work on."""

# Any of these keys makes a data set a series, both for its reader and for the lists that an experiment uses.
SERIES_KEYS = {"time", "time_axis", "period", "channel", "day_first", "time_format", "keep_text"}
# Likewise for a field. With `subject`, a data set is a stack whatever else it says.
FIELD_KEYS = {"field", "frames", "clouded", "last"}
