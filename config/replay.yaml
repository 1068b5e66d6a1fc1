# Parameters of the replay graph. To change some, put them in a file of your own and pass config:=FILE.
/**:
  ros__parameters:
    require_all_cameras: false  # A bag may hold fewer cameras than Spot has.

/**/player:
  ros__parameters:
    wait_for_subscriber: true  # Grounding subscribes once it has a task, so the bag starts with the task.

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
