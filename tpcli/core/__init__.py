"""What every other package stands on: the record, time and timecode, settings, errors and safe writing."""
