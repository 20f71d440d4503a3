"""MCAP recordings of a job, and their replay."""
