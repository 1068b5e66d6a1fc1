# Parameters of the fsd graph. To change some, put them in a file of your own and pass config:=FILE.
# docs/fsd.md lists the reasoner's. Addresses and the switches that allow motion are launch arguments.
/**:
  ros__parameters:
    cameras: [hand, frontleft, frontright]
    fixed_frame: odom

/**/driver:
  ros__parameters:
    depth_rate_hz: 5.0

/**/reasoner:
  ros__parameters:
    timeout_sec: 60.0
    self_check: false

/**/executive:
  ros__parameters:
    timeouts:
      grounding_sec: 260.0  # A model is asked up to four questions.
      acting_sec: 30.0
