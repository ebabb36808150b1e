"""A talk on four subjects, a minute each, and files that carry it."""

from pathlib import Path

import films

from tpcli.core.transcript import Caption

SUBJECTS = {
    "bread": """Sourdough bread needs only flour, water and salt. The starter gives the bread its sour taste.
        Knead the dough until it is smooth. The dough then rises overnight in a bowl. Shape the loaf on a floured board.
        A hot oven gives the bread its crust. Steam in the oven helps the loaf to rise.
        Bake the bread for forty minutes. Let the loaf cool before you slice it.
        That is all there is to baking bread.""",
    "volcano": """Now let's talk about volcanoes. A volcano forms where magma reaches the surface.
        Lava flows down the slopes of the volcano. An eruption can throw ash very high.
        The ash of a volcano cools the climate.
        Magma gathers in a chamber under the crater. Geologists measure earthquakes before an eruption.
        Thick lava makes a volcano explode. Old lava turns into fertile soil. So a volcano both destroys and builds.""",
    "chess": """Our next topic is chess. A game of chess starts with the pawns.
        The knights and bishops come out early. Castling keeps the king safe in chess. The queen is the strongest piece.
        Rooks belong on the open files of the board. A chess player thinks several moves ahead.
        A pawn can become a queen. Checkmate ends the game of chess. That is why chess rewards patience.""",
    "telescope": """Finally, let's move on to telescopes. A telescope gathers the light of stars.
        Its mirror focuses that light on an eyepiece. A larger telescope shows fainter galaxies.
        The mount follows the stars.
        Astronomers build a telescope far from city lights. The moon is the easiest target for a telescope.
        The planets need a steady night sky. A camera on the telescope records nebulae. Thank you for listening.""",
}
LINES = [line.strip() + "." for text in SUBJECTS.values() for line in text.split(".") if line.strip()]
CAPTIONS = tuple(Caption(6.0 * number, 6.0 * number + 5.5, line) for number, line in enumerate(LINES))
SECONDS, STARTS = 240, [0, 60, 120, 180]


def srt(captions=CAPTIONS):
    def stamp(seconds):
        return f"{int(seconds // 3600):02}:{int(seconds // 60 % 60):02}:{seconds % 60:06.3f}".replace(".", ",")

    return "".join(f"{n}\n{stamp(a)} --> {stamp(b)}\n{text}\n\n" for n, (a, b, text) in enumerate(captions, 1))


def still_video(path, seconds=SECONDS, rate=2):
    films.ffmpeg("-f", "lavfi", "-i", f"testsrc=s=64x36:r={rate}:d=1,loop=-1:1,trim=end={seconds}", path)
    return Path(path)


def hum(path, seconds=SECONDS):
    films.ffmpeg(
        "-f", "lavfi", "-i", f"sine=r=8000:d={seconds}", "-compression_level", 0, "-metadata", "title=Hum", path
    )
    return Path(path)
