# No learning: show= then draws and prints the exact answers.
{}
