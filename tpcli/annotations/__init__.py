"""Published data sets as they are downloaded: their labels, their splits and where their media lie."""
