"""The kinds of world that users describe: MDPs, with their constructors, and simulators."""
