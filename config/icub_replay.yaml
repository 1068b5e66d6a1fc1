# Parameters of the icub_replay graph. To change some, put them in a file of your own and pass config:=FILE.
# The classifier takes its time from the images' stamps, so it needs no simulated clock.
/**:
  ros__parameters:
    cameras: [left]
