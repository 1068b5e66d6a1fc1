# Parameters of the icub graph. To change some, put them in a file of your own and pass config:=FILE.
# docs/icub.md lists them all.
/**:
  ros__parameters:
    cameras: [left]  # Each 640x480 colour stream costs the robot's network 221 Mbit/s.

/**/camera_bridge:
  ros__parameters:
    carrier: fast_tcp
    bayer: grbg

/**/classifier:
  ros__parameters:
    still_sec: 0.7
    min_confidence: 0.5
