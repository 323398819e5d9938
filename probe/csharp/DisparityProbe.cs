// Records where a game shows its entities, for `disparity analyze`. For Unity and .NET;
// it needs C# 6 and nothing beyond the standard library.
//
//     var probe = new Disparity.Probe(new Disparity.Config {
//         Path = "logs/run-7-alice.jsonl", Session = "run-7", Node = "alice", Role = Disparity.Role.Client,
//         TimeHost = "192.168.1.10" });
//
//     var frame = probe.Now();              // once a frame
//     frame.Position("bob", x, y, z);       // for each entity drawn
//
//     probe.Dispose();
//
// The logging calls copy into memory and return: they neither allocate nor touch the disk or
// the network. Any thread may make them. Numbers are written to six decimals whatever the culture.

using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Net;
using System.Net.Sockets;
using System.Text;
using System.Threading;

namespace Disparity
{
    public enum Role { Client, Server }

    /// <summary>What a probe logs and where. Path and Node are required.</summary>
    public sealed class Config
    {
        /// <summary>The log. It must not exist yet, and its folder is made.</summary>
        public string Path = "";
        /// <summary>This machine's or player's name.</summary>
        public string Node = "";
        public Role Role = Role.Client;
        /// <summary>Names the run, alike on all its nodes.</summary>
        public string Session = "";
        /// <summary>The unit of positions, such as "m".</summary>
        public string Unit = "";
        /// <summary>A client's own UDP address.</summary>
        public string Addr = "";
        /// <summary>Server ticks a second.</summary>
        public double TickRate;
        /// <summary>The width of a tick counter that wraps.</summary>
        public int TickBits;
        /// <summary>Such as network and build.</summary>
        public Dictionary<string, string> Labels = new Dictionary<string, string>();
        /// <summary>The hub or an NTP server. Empty means no sync.</summary>
        public string TimeHost = "";
        /// <summary>The hub's, unless changed. NTP's is 123.</summary>
        public int TimePort = Syncer.HubPort;
        /// <summary>How many records may wait for the disk before more are dropped and counted.</summary>
        public int Buffer = 32768;
        /// <summary>Hears, on the probe's own threads, of a full disk or a silent time source.</summary>
        public Action<string> Warn = delegate { };
    }

    /// <summary>An entity's id, the same on every node: a string or an integer.</summary>
    public struct Entity
    {
        internal string Name; // null for an integer
        internal long Number;

        public static implicit operator Entity(string name) => new Entity { Name = name ?? "" };
        public static implicit operator Entity(long number) => new Entity { Number = number };
    }

    /// <summary>One instant of the game. All that is logged through it carries the same time and tick.</summary>
    public struct Frame
    {
        internal Probe Probe; // null logs nothing

        /// <summary>The probe's monotonic clock.</summary>
        public long Micros;
        public long? Tick;

        /// <summary>Logs an entity's true place on the server, or where it is drawn on a client.</summary>
        /// <param name="own">The entity is the one that this client controls.</param>
        /// <param name="method">The netcode method that produced the position.</param>
        /// <param name="viewTick">The server tick that the position claims to show.</param>
        public void Position(Entity entity, double x, double y, double z = 0, bool own = false, string method = "", double? viewTick = null) =>
            Log(new Record { Kind = Kind.Sample, Entity = entity, X = x, Y = y, Z = z, Own = own, Text = method, ViewTick = viewTick });

        public void Spawn(Entity entity) => Log(new Record { Kind = Kind.Spawn, Entity = entity });
        public void Despawn(Entity entity) => Log(new Record { Kind = Kind.Despawn, Entity = entity });
        /// <summary>Call it before the entity's first position at the new place.</summary>
        public void Teleport(Entity entity) => Log(new Record { Kind = Kind.Teleport, Entity = entity });
        /// <summary>The player's input changed.</summary>
        public void Input(Entity entity, string action) => Log(new Record { Kind = Kind.Input, Entity = entity, Text = action });
        /// <summary>The server's state of that tick arrived.</summary>
        public void Snapshot(long ofTick) => Log(new Record { Kind = Kind.Snapshot, Whole = ofTick });
        /// <summary>The tick counter starts again.</summary>
        public void Epoch() => Log(new Record { Kind = Kind.Epoch });
        /// <summary>A tester saw something.</summary>
        public void Marker(string text) => Log(new Record { Kind = Kind.Marker, Text = text });

        void Log(Record record)
        {
            record.Micros = Micros;
            record.Tick = Tick;
            Probe?.Enqueue(ref record);
        }
    }

    /// <summary>Writes one node's log.</summary>
    public sealed class Probe : IDisposable
    {
        const int WriteEveryMs = 50; // and so the most that a crash loses

        readonly Action<string> warn;
        readonly Syncer syncer;
        readonly Thread writer;

        // The writer's own.
        readonly JsonLog log;
        Record[] spare;
        long droppedInLog;
        volatile bool failed;

        readonly object gate = new object(); // guards the rest
        Record[] waiting;
        int count;
        long dropped, exchanges;
        bool closed;

        /// <summary>Opens the log and starts to sync, without waiting for the time source.</summary>
        /// <exception cref="IOException">The log exists already, or cannot be created.</exception>
        public Probe(Config config)
        {
            Validate(config);
            warn = config.Warn ?? delegate { };
            waiting = new Record[config.Buffer];
            spare = new Record[config.Buffer];
            log = new JsonLog(config);
            writer = new Thread(WriteLoop) { IsBackground = true, Name = "Disparity log" };
            writer.Start();
            syncer = new Syncer(this, config.TimeHost, config.TimePort, warn);
        }

        static void Validate(Config config)
        {
            if (string.IsNullOrEmpty(config.Path) || string.IsNullOrEmpty(config.Node))
                throw new ArgumentException("the probe needs a Path and a Node");
            if (config.Buffer < 1 || config.TimePort < 1 || config.TimePort > 65535)
                throw new ArgumentException("Buffer must be positive, and TimePort from 1 to 65535");
            if (config.TimeHost?.Split(':').Length == 2)
                throw new ArgumentException("TimeHost takes no port: give that as TimePort");
        }

        /// <summary>Exchanges with the time source so far. Zero means not synced.</summary>
        public long Exchanges { get { lock (gate) return exchanges; } }
        /// <summary>Records that could not be written so far.</summary>
        public long Dropped { get { lock (gate) return dropped; } }
        /// <summary>Writing has failed, so the log is incomplete.</summary>
        public bool Failed => failed;

        /// <summary>Returns the frame at the present instant.</summary>
        /// <param name="tick">The server's tick. A client passes its estimate of the server's
        /// present tick, never the newest one that it received.</param>
        public Frame Now(long? tick = null) => new Frame { Probe = this, Micros = ClockMicros(), Tick = tick };

        /// <summary>Writes what is left and closes the log. Later records are ignored.</summary>
        public void Dispose()
        {
            syncer.Stop();
            lock (gate) closed = true;
            writer.Join();
        }

        internal static long ClockMicros()
        {
            // Whole seconds are split off, since counts times a million overflows within days.
            long counts = Stopwatch.GetTimestamp(), rate = Stopwatch.Frequency;
            return counts / rate * 1000000 + counts % rate * 1000000 / rate;
        }

        // Samples leave the last sixteenth free, because losing a teleport or a sync record spoils more.
        internal void Enqueue(ref Record record)
        {
            lock (gate)
            {
                if (closed) return;
                if (count >= waiting.Length - (record.Kind == Kind.Sample ? waiting.Length / 16 : 0))
                {
                    dropped++;
                    return;
                }
                waiting[count++] = record;
                if (record.Kind == Kind.Sync) exchanges++;
            }
        }

        void WriteLoop()
        {
            while (Drain()) Thread.Sleep(WriteEveryMs);
            try { log.Dispose(); }
            catch (IOException e) { Fail(e); }
        }

        // Writes all that waits, and returns whether more may come. After a failure it only counts.
        bool Drain()
        {
            int records;
            long newlyDropped;
            bool last;
            lock (gate)
            {
                Record[] full = waiting;
                waiting = spare;
                spare = full;
                records = count;
                count = 0;
                newlyDropped = dropped - droppedInLog;
                droppedInLog = dropped;
                last = closed;
            }
            try { if (!failed) Write(records, newlyDropped, last); }
            catch (IOException e) { Fail(e); }
            if (failed) lock (gate) dropped += records;
            return !last;
        }

        void Write(int records, long newlyDropped, bool last)
        {
            for (int i = 0; i < records; i++) log.Write(spare[i]);
            if (newlyDropped > 0) log.Write(new Record { Kind = Kind.Dropped, Micros = ClockMicros(), Whole = newlyDropped });
            if (last) log.Write(new Record { Kind = Kind.End, Micros = ClockMicros() });
            log.Flush();
        }

        void Fail(IOException e)
        {
            if (!failed) warn("the log is incomplete: " + e.Message);
            failed = true;
        }
    }

    enum Kind { Sample, Sync, Spawn, Despawn, Teleport, Input, Snapshot, Epoch, Marker, Dropped, End }

    struct Record
    {
        public Kind Kind;
        public bool Own;
        public long Micros;
        public long? Tick;
        public Entity Entity;
        public string Text; // method, action, source or a marker's text
        public double X, Y, Z;
        public double? ViewTick;
        public long Whole; // offset_us, of_tick or count
        public long RttMicros;
    }

    // Writes records as JSON Lines. It spells numbers itself: ToString follows the culture,
    // and makes garbage, whose collection would pause the game.
    sealed class JsonLog : IDisposable
    {
        static readonly string[] Types = { "", "sync", "spawn", "despawn", "teleport", "input", "snapshot", "epoch", "marker", "dropped", "end" };

        readonly StreamWriter output;
        readonly char[] digits = new char[24];

        public JsonLog(Config c)
        {
            string path = Path.GetFullPath(c.Path);
            if (File.Exists(path))
                throw new IOException(path + " exists, and a log is never overwritten: move it or choose another Path");
            Directory.CreateDirectory(Path.GetDirectoryName(path));
            output = new StreamWriter(new FileStream(path, FileMode.CreateNew, FileAccess.Write, FileShare.Read), new UTF8Encoding(false), 1 << 14);
            WriteHeader(c);
        }

        public void Flush() => output.Flush();
        public void Dispose() => output.Dispose();

        void WriteHeader(Config c)
        {
            output.Write("{\"format\":\"disparity\",\"version\":1");
            Optional("session", c.Session);
            Key("node").Text(c.Node).Key("role").Text(c.Role == Role.Server ? "server" : "client");
            Optional("addr", c.Addr).Optional("unit", c.Unit);
            if (c.TickRate > 0) Key("tick_rate").Number(c.TickRate);
            if (c.TickBits > 0) Key("tick_bits").Fixed(c.TickBits);
            int labels = 0;
            foreach (var label in c.Labels ?? new Dictionary<string, string>())
                Raw(labels++ == 0 ? ",\"labels\":{" : ",").Text(label.Key).Raw(":").Text(label.Value);
            output.Write(labels == 0 ? "}\n" : "}}\n");
        }

        public void Write(Record r)
        {
            Raw("{");
            if (r.Kind != Kind.Sample) Raw("\"type\":").Text(Types[(int)r.Kind]).Raw(",");
            Raw("\"t_us\":").Fixed(r.Micros);
            if (r.Tick.HasValue) Key("tick").Fixed(r.Tick.Value);
            switch (r.Kind)
            {
                case Kind.Sample:
                    Id(r.Entity).Key("x").Number(r.X).Key("y").Number(r.Y).Key("z").Number(r.Z);
                    if (r.ViewTick.HasValue) Key("view_tick").Number(r.ViewTick.Value);
                    Optional("method", r.Text).Raw(r.Own ? ",\"own\":true" : "");
                    break;
                case Kind.Sync: Key("offset_us").Fixed(r.Whole).Key("rtt_us").Fixed(r.RttMicros).Key("source").Text(r.Text); break;
                case Kind.Spawn: case Kind.Despawn: case Kind.Teleport: Id(r.Entity); break;
                case Kind.Input: Id(r.Entity).Key("action").Text(r.Text); break;
                case Kind.Snapshot: Key("of_tick").Fixed(r.Whole); break;
                case Kind.Marker: Key("text").Text(r.Text); break;
                case Kind.Dropped: Key("count").Fixed(r.Whole); break;
            }
            Raw("}\n");
        }

        JsonLog Raw(string text)
        {
            output.Write(text);
            return this;
        }

        JsonLog Key(string name) => Raw(",\"").Raw(name).Raw("\":");
        JsonLog Optional(string name, string text) => string.IsNullOrEmpty(text) ? this : Key(name).Text(text);
        JsonLog Id(Entity e) => e.Name != null ? Key("entity").Text(e.Name) : Key("entity").Raw("\"").Fixed(e.Number).Raw("\"");

        JsonLog Text(string text)
        {
            output.Write('"');
            foreach (char c in text ?? "")
            {
                if (c == '"' || c == '\\') output.Write('\\');
                if (c >= ' ') output.Write(c);
                else Raw("\\u").Raw(((int)c).ToString("x4", CultureInfo.InvariantCulture));
            }
            return Raw("\"");
        }

        JsonLog Number(double value)
        {
            if (double.IsNaN(value)) return Text("nan");
            if (double.IsInfinity(value)) return Text(value > 0 ? "inf" : "-inf");
            if (Math.Abs(value) >= 1e12) return Raw(value.ToString("R", CultureInfo.InvariantCulture));
            return Fixed((long)(value * 1e6 + (value < 0 ? -0.5 : 0.5)), 6);
        }

        // Writes value with a point before its last few digits.
        JsonLog Fixed(long value, int decimals = 0)
        {
            ulong rest = value < 0 ? (ulong)-(value + 1) + 1 : (ulong)value;
            for (; decimals > 0 && rest % 10 == 0; decimals--) rest /= 10;
            int at = digits.Length;
            do
            {
                digits[--at] = (char)('0' + rest % 10);
                rest /= 10;
                if (--decimals == 0) digits[--at] = '.';
            } while (rest > 0 || decimals >= 0);
            if (value < 0) digits[--at] = '-';
            output.Write(digits, at, digits.Length - at);
            return this;
        }
    }

    // An SNTP client (RFC 4330) on a thread of its own.
    sealed class Syncer
    {
        public const int HubPort = 12300;
        const int PacketSize = 48, IdAt = 12, OriginAt = 24, ReceiveAt = 32, TransmitAt = 40;

        enum Outcome { Answered, NoAnswer, SlowDown, GoAway }

        readonly Probe probe;
        readonly string host;
        readonly int port;
        readonly Action<string> warn;
        readonly Thread thread;
        readonly ManualResetEvent stopped = new ManualResetEvent(false);
        readonly byte[] request = new byte[PacketSize], reply = new byte[1024];

        Socket socket; // null until the host resolves
        string address = "";
        bool inLab;

        public Syncer(Probe probe, string host, int port, Action<string> warn)
        {
            this.probe = probe;
            this.host = host;
            this.port = port;
            this.warn = warn;
            inLab = port == HubPort;
            request[0] = 4 << 3 | 3; // version 4, from a client
            thread = new Thread(Run) { IsBackground = true, Name = "Disparity time" };
            thread.Start();
        }

        public void Stop()
        {
            stopped.Set();
            thread.Join(1000); // a name lookup cannot be interrupted, and is not worth waiting for
        }

        // A lab's source is asked 8 times at once and then twice a second; anyone else's 4 times,
        // 2 s apart, and then every 64 s. Each kiss of death slows that down, and DENY or RSTR ends it.
        void Run()
        {
            if (string.IsNullOrEmpty(host)) return;
            int failures = 0, floorMs = 0;
            for (int asked = 1; ; asked++)
            {
                // A name keeps its address while that answers, so that a pool does not mix several servers' clocks.
                Outcome outcome = Exchange(socket == null || failures >= 4);
                failures = outcome == Outcome.NoAnswer ? failures + 1 : 0;
                if (failures == 3) warn("time source " + host + " does not answer; logging goes on without it");
                if (outcome == Outcome.GoAway) warn("time source " + host + " refuses to be asked; logging goes on without it");

                int steadyMs = inLab ? 500 : 64000;
                int gapMs = asked >= (inLab ? 8 : 4) ? steadyMs : inLab ? 25 : 2000;
                if (outcome == Outcome.SlowDown) floorMs = Math.Min(2 * Math.Max(Math.Max(floorMs, steadyMs), 1000), 1024000);
                if (outcome == Outcome.GoAway || stopped.WaitOne(Math.Max(gapMs, floorMs))) break;
            }
            socket?.Close();
        }

        // Resolves the host, by IPv4 if it has that.
        void Connect()
        {
            socket?.Close();
            socket = null;
            IPAddress[] found = Dns.GetHostAddresses(host);
            if (found.Length == 0) throw new SocketException((int)SocketError.HostNotFound);
            IPAddress ip = Array.Find(found, a => a.AddressFamily == AddressFamily.InterNetwork) ?? found[0];
            var endPoint = new IPEndPoint(ip, port);
            inLab = port == HubPort || IsPrivate(ip);
            address = endPoint.ToString();
            socket = new Socket(ip.AddressFamily, SocketType.Dgram, ProtocolType.Udp);
            socket.Connect(endPoint);
        }

        static bool IsPrivate(IPAddress address)
        {
            byte[] ip = address.GetAddressBytes();
            if (IPAddress.IsLoopback(address)) return true;
            if (ip.Length == 16) return address.IsIPv6LinkLocal || ip[0] >> 1 == 0x7E;
            return ip[0] == 10 || (ip[0] == 172 && ip[1] >> 4 == 1) || (ip[0] == 192 && ip[1] == 168) || (ip[0] == 169 && ip[1] == 254);
        }

        Outcome Exchange(bool resolve)
        {
            try
            {
                if (resolve) Connect();
                long sent = Probe.ClockMicros();
                // The source echoes these bytes, which tells this reply from a late one.
                for (int i = 0; i < 8; i++) request[TransmitAt + i] = (byte)(sent >> 8 * i & 0xFF);
                socket.Send(request);
                while (Probe.ClockMicros() - sent < 1000000 && !stopped.WaitOne(0))
                {
                    if (!socket.Poll(50000, SelectMode.SelectRead)) continue;
                    int size = socket.Receive(reply);
                    long received = Probe.ClockMicros();
                    bool echoed = BitConverter.ToInt64(reply, OriginAt) == BitConverter.ToInt64(request, TransmitAt);
                    if (size >= PacketSize && (reply[0] & 7) == 4 && echoed) return Accept(sent, received);
                }
            }
            catch (Exception e) when (e is SocketException || e is ArgumentException)
            {
                // No such host, no route or a closed port: all are no answer.
            }
            return Outcome.NoAnswer;
        }

        Outcome Accept(long sent, long received)
        {
            int leap = reply[0] >> 6, stratum = reply[1];
            if (stratum == 0)
            {
                string kiss = Encoding.ASCII.GetString(reply, IdAt, 4);
                return kiss == "DENY" || kiss == "RSTR" ? Outcome.GoAway : Outcome.SlowDown;
            }
            long arrived = UnixMicros(ReceiveAt), left = UnixMicros(TransmitAt);
            if (leap == 3 || stratum > 15 || left < arrived || Word(TransmitAt) == 0) return Outcome.NoAnswer;

            // A hub marks its replies, so that nodes which reach it by different addresses name it alike.
            bool isHub = stratum == 10 && reply[IdAt] == 0xFD;
            var record = new Record
            {
                Kind = Kind.Sync,
                Micros = (sent + received) / 2,
                Whole = (arrived - sent + left - received) / 2,
                RttMicros = Math.Max(received - sent - (left - arrived), 0),
                Text = isHub ? "disparity-" + Word(IdAt).ToString("x8", CultureInfo.InvariantCulture) : address,
            };
            probe.Enqueue(ref record);
            return Outcome.Answered;
        }

        long Word(int at) => (long)reply[at] << 24 | (long)reply[at + 1] << 16 | (long)reply[at + 2] << 8 | (long)reply[at + 3];

        // NTP counts seconds from 1900 in 32 bits, which wrap in 2036; the mask carries that on to 2106.
        long UnixMicros(int at) => ((Word(at) - 2208988800) & 0xFFFFFFFF) * 1000000 + (Word(at + 4) * 1000000 >> 32);
    }
}
