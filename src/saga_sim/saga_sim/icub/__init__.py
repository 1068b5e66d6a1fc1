"""A table in front of an iCub, streamed over a private YARP network."""
