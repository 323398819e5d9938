# Plays a conformance script, the last argument, through the Godot 3 probe.
extends SceneTree

const DisparityProbe = preload("res://disparity_probe.gd")

var probe := DisparityProbe.new()
var frame: Object
var origin := 0


func _init() -> void:
	print(-1.5)
	probe.now().marker("a probe that is not started logs nothing")
	var script_file := File.new()
	script_file.open(OS.get_cmdline_args()[-1].trim_prefix("--play="), File.READ)
	for line in script_file.get_as_text().split("\n", false):
		if not _play(line.split("\t")):
			quit(3)
			return
	print("dropped ", probe.dropped())
	print("complete" if probe.close() else "incomplete")
	quit()


# The probe's clock less the time of day, which counts milliseconds and so is read as it steps.
func _clock_difference() -> int:
	while true:
		var before := OS.get_ticks_usec()
		var first := OS.get_system_time_msecs()
		var second := OS.get_system_time_msecs()
		if second != first and OS.get_ticks_usec() - before < 20:
			return before - second * 1000
	return 0


func _start(field: PoolStringArray) -> bool:
	probe.time_host = field[2]
	probe.time_port = int(field[3])
	probe.buffer = int(field[4])
	probe.session = "conformance"
	probe.node = "alice"
	probe.addr = "127.0.0.1:9"
	probe.unit = "m"
	probe.tick_rate = 62.5
	probe.tick_bits = 32
	probe.labels = {"build": 7, "network": 'l"an'}
	var problem := probe.start(field[1])
	print(problem)
	return problem == ""


func _play(field: PoolStringArray) -> bool:
	match field[0]:
		"start":
			return _start(field)
		"await":
			while probe.exchanges() < int(field[1]):
				OS.delay_msec(5)
		"origin":
			origin = int(field[1]) + _clock_difference()
		"frame":
			frame = probe.now(int(field[2]))
			frame.t_us = origin + int(field[1])
		"position":
			var where := Vector3(int(field[2]), int(field[3]), int(field[4])) / 64
			frame.position(field[1], where, field[5] == "1", field[6], NAN if field[7] == "" else int(field[7]) / 64.0)
		"broken":
			frame.position(field[1], Vector3(NAN, INF, -INF))
		"spawn", "despawn", "teleport", "marker":
			frame.call(field[0], field[1])
		"input":
			frame.input(field[1], field[2])
		"snapshot":
			frame.snapshot(int(field[1]))
		"epoch":
			frame.epoch()
		"sleep":
			OS.delay_msec(int(field[1]))
		"crash":
			OS.kill(OS.get_process_id())
	return true
