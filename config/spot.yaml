# Parameters of the spot graph. To change some, put them in a file of your own and pass config:=FILE.
# docs/nodes.md lists them all. Addresses and the switches that allow motion are launch arguments.
/**:
  ros__parameters:
    cameras: [hand, frontleft, frontright]
    fixed_frame: odom

/**/driver:
  ros__parameters:
    depth_rate_hz: 5.0  # The policy answers every depth snapshot.

/**/executive:
  ros__parameters:
    timeouts:
      acting_sec: 30.0
