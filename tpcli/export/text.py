"""Names and times as several formats spell them."""


def one_line(text: str) -> str:
    """Keep a name from starting a line of its own, and from holding what XML forbids."""
    return "".join(character if character.isprintable() else " " for character in text)


def clock_time(seconds: float, places: int = 3) -> str:
    whole, part = divmod(round(seconds * 10**places), 10**places)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}.{part:0{places}}"
