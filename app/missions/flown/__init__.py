"""Takes up what a flight left on disk: to fly on, to finish it or to replay it."""
