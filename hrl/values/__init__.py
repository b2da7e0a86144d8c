"""Value functions, and the schedules of their step sizes."""
