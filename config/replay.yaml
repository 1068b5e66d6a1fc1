# Parameters of the replay graph. To change some, put them in a file of your own and pass config:=FILE.
/**:
  ros__parameters:
    require_all_cameras: false  # A bag may hold fewer cameras than Spot has.

/**/player:
  ros__parameters:
    follow_task: true  # The bag starts with the task, and stands still while grounding works.

/**/policy:
  ros__parameters:
    stale_sec: 10.0

/**/executive:
  ros__parameters:
    has_robot: false
    startup_sec: 600.0
    timeouts:
      acting_sec: 86400.0
      silence_sec: 15.0
