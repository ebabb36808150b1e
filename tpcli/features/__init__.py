"""What a backbone sees of a video: one fixed vector per frame, sample or shot. Nothing here is trained."""
