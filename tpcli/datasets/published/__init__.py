"""Published data sets as they are downloaded: their labels, their splits and where their media lie."""

LEVELS: dict[str, tuple[str, ...]] = {
    "soccernet": ("shot",),
    "kinetics-gebd": ("event",),
    "tapos": ("event",),
    "moviescenes": ("scene",),
    "movienet": ("scene",),
    "clipshots": ("shot",),
    "bbc": ("shot", "scene"),
    "rai": ("shot", "scene"),
    "autoshot": ("shot",),
    "ovsd": ("scene",),
}
