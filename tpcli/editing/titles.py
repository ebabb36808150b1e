"""Giving titles to the segments that lack one. A title that a person typed is never replaced."""

from bisect import bisect_right
from dataclasses import replace

from tpcli.core.errors import SubtitleError
from tpcli.core.record import Level, Record
from tpcli.core.settings import Titling


def with_titles(record: Record, titling: Titling) -> Record:
    """Chapters have titles, and so have scenes once they are asked for. A named server makes all of tpcli's anew."""
    is_asked = titling.titles or bool(titling.title_server)
    for name in record.asked_levels:
        level = record.levels[name]
        if (
            level.made_titles
            or (name == "chapter" and record.transcript)
            or (is_asked and name in ("scene", "chapter"))
        ):
            if record.transcript:
                record = replace(record, levels=record.levels | {name: _titled(record, name, titling)})
            elif is_asked:
                advice = "run tpcli segment with --titles, and with --subtitles FILE or --subtitles speech"
                raise SubtitleError(f"{record.video.location}: no words are known to make titles of; {advice}")
    return record


def _titled(record: Record, name: str, titling: Titling) -> Level:
    level, segments = record.levels[name], record.segments(name)
    titles = level.typed_titles if titling.title_server else dict(level.titles)
    wanted = [n for n, s in enumerate(segments) if s.start_frame not in titles and s.start_frame not in level.dropped]
    if not wanted:
        return level

    from tpcli.words.key_phrases import key_phrase_titles  # late, as these bring numpy and the word lists
    from tpcli.words.sentences import split_sentences
    from tpcli.words.title_server import ask_for_title

    assert record.transcript
    starts, parts = [segment.start for segment in segments], [list[str]() for _ in segments]
    for sentence in split_sentences(record.transcript.captions):
        parts[bisect_right(starts, (sentence.start + sentence.end) / 2) - 1].append(sentence.text)
    if titling.title_server:
        for number in (number for number in wanted if parts[number]):
            title = ask_for_title(" ".join(parts[number]), list(titles.values()), titling)
            is_repeat = title.casefold() in map(str.casefold, titles.values())
            titles[segments[number].start_frame] = f"{title} ({number + 1})" if is_repeat else title
    else:
        made = key_phrase_titles(parts, wanted, titles.values())
        titles |= {segments[number].start_frame: title for number, title in made.items()}
    typed = level.typed_titles
    made_titles = tuple(title for frame, title in sorted(titles.items()) if frame not in typed)
    return replace(level, titles=tuple(sorted(titles.items())), made_titles=made_titles)
