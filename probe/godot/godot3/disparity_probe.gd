# Records where a game shows its entities, for `disparity analyze`.
#
#     const DisparityProbe = preload("res://disparity_probe.gd")
#     var probe := DisparityProbe.new()
#
#     probe.session = "run-7"
#     probe.node = "alice"
#     probe.time_host = "192.168.1.10"
#     var problem := probe.start("user://logs/run-7-alice.jsonl")
#
#     var frame := probe.now()          # once a frame
#     frame.position("bob", where)      # for each entity drawn
#
#     probe.close()                     # in _exit_tree
#
# The logging calls only add to a list; threads of the probe's own write the log and
# keep in touch with the time source. A probe that is not started logs nothing.

const NO_TICK := -1
const HUB_PORT := 12300

const _WAKE_MS := 50  # how often the threads look for work, and so the most that a crash loses
const _NTP_SIZE := 48
const _NTP_ID := 12
const _NTP_ORIGIN := 24
const _NTP_RECEIVE := 32
const _NTP_TRANSMIT := 40
const _KISS_DENY := 0x44454E59
const _KISS_RSTR := 0x52535452

enum Outcome { ANSWERED, NO_ANSWER, SLOW_DOWN, GO_AWAY }

# Set these before start. Only node is required.
var node := ""  # this machine's or player's name
var role := "client"  # or "server"
var session := ""  # names the run, alike on all its nodes
var unit := ""  # of positions, such as "m" or "px"
var addr := ""  # a client's own UDP address
var tick_rate := 0.0  # server ticks a second
var tick_bits := 0  # the width of a tick counter that wraps
var labels := {}  # texts, such as network and build
var time_host := ""  # the hub or an NTP server; empty means no sync
var time_port := HUB_PORT  # NTP's is 123
var buffer := 32768  # how many records may wait for the disk before more are dropped and counted

var _writer := Thread.new()
var _syncer := Thread.new()

# The writer's own.
var _quoted := {}
var _dropped_in_log := 0
var _failed := false

# The syncer's own.
var _udp := PacketPeerUDP.new()
var _source := ""  # IP:PORT; empty until the host resolves
var _in_lab := false

var _mutex := Mutex.new()  # guards the rest
var _running := false
var _waiting := []
var _dropped := 0
var _exchanges := 0


# One instant of the game. All that is logged through it carries the same time and tick.
class Frame:
	var probe: Object
	var t_us := 0  # the probe's monotonic clock
	var tick := -1

	# Logs an entity's true place on the server, or where it is drawn on a client. Its id
	# is the same on every node. own marks the entity that this client controls, method
	# names the netcode, and view_tick is the server tick that the position claims to show.
	func position(entity: String, where: Vector3, own := false, method := "", view_tick: float = NAN) -> void:
		probe._enqueue(["", t_us, tick, entity, where, own, method, view_tick])

	func position_2d(entity: String, where: Vector2, own := false, method := "", view_tick: float = NAN) -> void:
		position(entity, Vector3(where.x, where.y, 0), own, method, view_tick)

	func spawn(entity: String) -> void:
		_event("spawn", {"entity": entity})

	func despawn(entity: String) -> void:
		_event("despawn", {"entity": entity})

	# Call it before the entity's first position at the new place.
	func teleport(entity: String) -> void:
		_event("teleport", {"entity": entity})

	# The player's input changed.
	func input(entity: String, action: String) -> void:
		_event("input", {"entity": entity, "action": action})

	# The server's state of that tick arrived.
	func snapshot(of_tick: int) -> void:
		_event("snapshot", {"of_tick": of_tick})

	# The tick counter starts again.
	func epoch() -> void:
		_event("epoch", {})

	# A tester saw something.
	func marker(text: String) -> void:
		_event("marker", {"text": text})

	func _event(type: String, fields: Dictionary) -> void:
		probe._enqueue([type, t_us, tick, fields])


# Opens the log, which must not exist yet, and starts to sync without waiting for the
# time source. Returns "", or why it could not.
func start(path: String) -> String:
	if _is_running():
		return "the probe is already started"
	if node == "" or (role != "server" and role != "client"):
		return "the probe needs a node name, and the role server or client"
	if time_host.count(":") == 1:
		return "time_host takes no port: give that as time_port"
	if _file_exists(path):
		return path + " exists, and a log is never overwritten: move it or choose another path"
	if not _create_file(path):
		return "cannot create " + path + ": choose a path in a folder that can be written"
	_failed = false
	_running = true
	_start_thread(_writer, "_write_loop")
	_start_thread(_syncer, "_sync_loop")
	return ""


# Returns the frame at the present instant. A client that passes a tick passes its
# estimate of the server's present tick, never the newest one that it received.
func now(tick: int = NO_TICK) -> Frame:
	var frame := Frame.new()
	frame.probe = self
	frame.t_us = _clock_us()
	frame.tick = tick
	return frame


# Writes what is left and closes the log. Returns false if the log is incomplete.
func close() -> bool:
	_mutex.lock()
	var was_running := _running
	_running = false
	_mutex.unlock()
	if was_running:
		_syncer.wait_to_finish()
		_writer.wait_to_finish()
	return not _failed


# Exchanges with the time source so far. Zero means not synced.
func exchanges() -> int:
	_mutex.lock()
	var count := _exchanges
	_mutex.unlock()
	return count


# Records that could not be written so far.
func dropped() -> int:
	_mutex.lock()
	var count := _dropped
	_mutex.unlock()
	return count


func _is_running() -> bool:
	_mutex.lock()
	var running := _running
	_mutex.unlock()
	return running


# A record starts with its type, time and tick. Samples leave the last sixteenth
# free, because losing a teleport or a sync record spoils more.
func _enqueue(record: Array) -> void:
	var room: int = buffer - (buffer >> 4) if record[0] == "" else buffer
	_mutex.lock()
	if _running and _waiting.size() >= room:
		_dropped += 1
	elif _running:
		_waiting.append(record)
		if record[0] == "sync":
			_exchanges += 1
	_mutex.unlock()


# ---- The writer's thread ----


# Each thread is handed the probe, which keeps it alive until the thread ends.
func _write_loop(_probe: Object) -> void:
	_write(_header())
	while _drain():
		OS.delay_msec(_WAKE_MS)
	_write(_line(["end", _clock_us(), NO_TICK, {}]))
	_file.close()


# Writes all that waits, and returns whether more may come. After a failure it only counts.
func _drain() -> bool:
	_mutex.lock()
	var records := _waiting
	_waiting = []
	var newly_dropped := _dropped - _dropped_in_log
	_dropped_in_log = _dropped
	var running := _running
	_mutex.unlock()

	var lines := []
	for record in records:
		lines.append(_line(record))
	if newly_dropped > 0:
		lines.append(_line(["dropped", _clock_us(), NO_TICK, {"count": newly_dropped}]))
	_write(_join(lines))
	if _failed:
		_mutex.lock()
		_dropped += records.size()
		_mutex.unlock()
	return running


func _write(text: String) -> void:
	if not _failed and text != "" and not _append_to_file(text):
		_failed = true
		push_warning("disparity: the log is incomplete; is the disk full?")


func _header() -> String:
	var fields := {"session": session, "node": node, "role": role, "addr": addr, "unit": unit}
	for key in fields.keys():
		if fields[key] == "":
			fields.erase(key)
	if tick_rate > 0:
		fields["tick_rate"] = tick_rate
	if tick_bits > 0:
		fields["tick_bits"] = tick_bits
	var label_texts := {}
	for key in labels:
		label_texts[str(key)] = str(labels[key])
	var ending := "}\n"
	if labels.size() > 0:
		ending = ',"labels":{' + _fields(label_texts).trim_prefix(",") + "}}\n"
	return '{"format":"disparity","version":1' + _fields(fields) + ending


func _line(record: Array) -> String:
	var stamp := '"t_us":' + str(record[1])
	if record[2] != NO_TICK:
		stamp += ',"tick":' + str(record[2])
	if record[0] != "":
		return '{"type":' + _text(record[0]) + "," + stamp + _fields(record[3]) + "}\n"

	var where: Vector3 = record[4]
	var line := "{" + stamp + ',"entity":' + _text(record[3])
	line += ',"x":' + _number(where.x) + ',"y":' + _number(where.y) + ',"z":' + _number(where.z)
	if not is_nan(record[7]):
		line += ',"view_tick":' + _number(record[7])
	if record[6] != "":
		line += ',"method":' + _text(record[6])
	return line + (',"own":true}\n' if record[5] else "}\n")


# Returns a comma and a member for each of fields.
func _fields(fields: Dictionary) -> String:
	var text := ""
	for key in fields:
		text += "," + _text(key) + ":"
		if fields[key] is String:
			text += _text(fields[key])
		elif fields[key] is float:
			text += _number(fields[key])
		else:
			text += str(fields[key])
	return text


# The engine's json_escape lets control characters through. Names repeat, so the results are kept.
func _text(text: String) -> String:
	if not _quoted.has(text):
		if _quoted.size() >= 4096:
			_quoted.clear()
		var escaped := text.replace("\\", "\\\\").replace('"', '\\"')
		for code in range(1, 32):
			escaped = escaped.replace(char(code), "\\" + ("u%04x" % code))
		_quoted[text] = '"' + escaped + '"'
	return _quoted[text]


# Six decimals, spelled through integers so that no locale has a say. JSON has no bare nan or inf.
func _number(value: float) -> String:
	if is_nan(value):
		return '"nan"'
	if is_inf(value):
		return '"inf"' if value > 0 else '"-inf"'
	var size: float = -value if value < 0 else value
	if size >= 1e12:
		return "%.0f" % value
	var digits := str(int(size * 1e6 + 0.5)).pad_zeros(7)
	var point := digits.length() - 6
	var text := (digits.substr(0, point) + "." + digits.substr(point, 6)).rstrip("0").rstrip(".")
	return "-" + text if value < 0 else text


# ---- The SNTP thread (RFC 4330) ----


# A lab's source is asked 8 times at once and then twice a second; anyone else's 4 times,
# 2 s apart, and then every 64 s. Each kiss of death slows that down, and DENY or RSTR ends it.
func _sync_loop(_probe: Object) -> void:
	var asked := 0
	var failures := 0
	var floor_ms := 0
	_source = ""
	while time_host != "" and _is_running():
		# A name keeps its address while that answers, so that a pool does not mix several servers' clocks.
		if _source == "" or failures >= 4:
			_connect_to_source()
		var outcome := _exchange()
		asked += 1
		failures = failures + 1 if outcome == Outcome.NO_ANSWER else 0
		if failures == 3 or outcome == Outcome.GO_AWAY:
			push_warning("disparity: time source " + time_host + " gives no time; logging goes on without it")
		if outcome == Outcome.GO_AWAY:
			break

		var steady_ms: int = 500 if _in_lab else 64000
		var gap_ms := steady_ms
		if asked < (8 if _in_lab else 4):
			gap_ms = 25 if _in_lab else 2000
		if outcome == Outcome.SLOW_DOWN:
			floor_ms = int(min(2 * max(max(floor_ms, steady_ms), 1000), 1024000))
		var until := _clock_us() + int(max(gap_ms, floor_ms)) * 1000
		while _clock_us() < until and _is_running():
			OS.delay_msec(25)
	_udp.close()


# Resolves the host, by IPv4 if it has that.
func _connect_to_source() -> void:
	_udp.close()
	_source = ""
	var ip := time_host
	if not ip.is_valid_ip_address():
		IP.clear_cache(time_host)
		ip = IP.resolve_hostname(time_host, IP.TYPE_IPV4)
	if not ip.is_valid_ip_address():
		ip = IP.resolve_hostname(time_host, IP.TYPE_IPV6)
	_in_lab = time_port == HUB_PORT or _is_private(ip.to_lower())
	if ip.is_valid_ip_address() and _udp.connect_to_host(ip, time_port) == OK:
		_source = ("[%s]:%d" if ":" in ip else "%s:%d") % [ip, time_port]


# Loopback, private and link-local addresses are the lab's own.
func _is_private(ip: String) -> bool:
	if ip.begins_with("172."):
		return ip.split(".")[1].to_int() >> 4 == 1
	for pattern in ["127.*", "10.*", "192.168.*", "169.254.*", "::1", "0:0:0:0:0:0:0:1", "fc??:*", "fd??:*", "fe80:*"]:
		if ip.matchn(pattern):
			return true
	return false


func _exchange() -> int:
	if _source == "":
		return Outcome.NO_ANSWER
	var token := _clock_us()  # echoed, which tells this reply from a late one
	var packet := StreamPeerBuffer.new()
	packet.big_endian = true
	packet.put_u32((4 << 3 | 3) << 24)  # version 4, from a client
	while packet.get_size() < _NTP_TRANSMIT:
		packet.put_u32(0)
	packet.put_64(token)
	var sent := _clock_us()
	if _udp.put_packet(packet.data_array) != OK:
		return Outcome.NO_ANSWER

	# The engine cannot wait for a packet with a time limit. Sleeping would make a reply
	# seem late, so the first 2 ms, in which a lab's source answers, are spent polling.
	while _is_running():
		var arrivals := _udp.get_available_packet_count()
		var received := _clock_us()
		if arrivals < 0 or received - sent > 1000000:
			break
		if arrivals == 0:
			if received - sent > 2000:
				OS.delay_usec(100)
			continue
		packet.data_array = _udp.get_packet()
		if packet.get_size() >= _NTP_SIZE and (_word(packet, 0) >> 24 & 7) == 4:
			packet.seek(_NTP_ORIGIN)
			if packet.get_64() == token:
				return _accept(packet, sent, received)
	return Outcome.NO_ANSWER


func _accept(reply: StreamPeerBuffer, sent: int, received: int) -> int:
	var leap := _word(reply, 0) >> 30
	var stratum := _word(reply, 0) >> 16 & 0xFF
	var id := _word(reply, _NTP_ID)
	if stratum == 0:
		return Outcome.GO_AWAY if id == _KISS_DENY or id == _KISS_RSTR else Outcome.SLOW_DOWN
	var arrived := _unix_us(reply, _NTP_RECEIVE)
	var left := _unix_us(reply, _NTP_TRANSMIT)
	if leap == 3 or stratum > 15 or left < arrived or _word(reply, _NTP_TRANSMIT) == 0:
		return Outcome.NO_ANSWER

	# A hub marks its replies, so that nodes which reach it by different addresses name it alike.
	var is_hub := stratum == 10 and id >> 24 == 0xFD
	_enqueue(["sync", (sent + received) >> 1, NO_TICK, {
		"offset_us": (arrived - sent + left - received) >> 1,
		"rtt_us": int(max(received - sent - (left - arrived), 0)),
		"source": ("disparity-fd%06x" % (id & 0xFFFFFF)) if is_hub else _source,
	}])
	return Outcome.ANSWERED


func _word(packet: StreamPeerBuffer, at: int) -> int:
	packet.seek(at)
	return packet.get_u32() & 0xFFFFFFFF


# NTP counts seconds from 1900 in 32 bits, which wrap in 2036; the mask carries that on to 2106.
func _unix_us(packet: StreamPeerBuffer, at: int) -> int:
	var seconds := (_word(packet, at) - 2208988800) & 0xFFFFFFFF
	return seconds * 1000000 + (_word(packet, at + 4) * 1000000 >> 32)


# ---- What is particular to Godot 3 ----

var _file := File.new()


func _clock_us() -> int:
	return OS.get_ticks_usec()


func _start_thread(thread: Thread, method: String) -> void:
	thread.start(self, method, self)


func _join(lines: Array) -> String:
	return PoolStringArray(lines).join("")


func _file_exists(path: String) -> bool:
	return _file.file_exists(path)


func _create_file(path: String) -> bool:
	if path.get_base_dir() != "":
		Directory.new().make_dir_recursive(path.get_base_dir())
	return _file.open(path, File.WRITE) == OK


# Writing reports no failure, so the file's length is checked. Seeking flushes, which 3.2 has no call for.
func _append_to_file(text: String) -> bool:
	var bytes := text.to_utf8()
	var expected := _file.get_position() + bytes.size()
	_file.store_buffer(bytes)
	_file.seek_end()
	return _file.get_len() == expected
