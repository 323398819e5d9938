// Plays a conformance script through the C# probe, in the culture that the first argument names.

using System;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Threading;
using Disparity;

static class Driver
{
    static Probe probe;
    static Frame frame;
    static long origin;

    static void Main(string[] args)
    {
        var culture = new CultureInfo(args[0]);
        // Current .NET gives Swedish a true minus sign; Mono's older tables do not.
        if (args[0] == "sv-SE") culture.NumberFormat.NegativeSign = "\u2212";
        CultureInfo.DefaultThreadCurrentCulture = culture;
        Thread.CurrentThread.CurrentCulture = culture;
        Console.OutputEncoding = new System.Text.UTF8Encoding(false);
        Console.WriteLine(-1.5);

        frame.Marker("a frame without a probe logs nothing");
        foreach (string line in File.ReadAllLines(args[1])) Play(line.Split('\t'));
        Console.WriteLine("dropped " + probe.Dropped);
        probe.Dispose();
        probe.Dispose();
        Console.WriteLine(probe.Failed ? "incomplete" : "complete");
    }

    static long Whole(string text) => long.Parse(text, CultureInfo.InvariantCulture);

    // The probe's clock less the time of day, from readings that nothing came between.
    static long ClockDifference()
    {
        var epoch = new DateTime(1970, 1, 1);
        while (true)
        {
            long before = probe.Now().Micros, timeOfDay = (DateTime.UtcNow - epoch).Ticks / 10;
            if (probe.Now().Micros - before < 20) return before - timeOfDay;
        }
    }

    static void Start(string[] field)
    {
        var config = new Config
        {
            Path = field[1], TimeHost = field[2], TimePort = (int)Whole(field[3]), Buffer = (int)Whole(field[4]),
            Session = "conformance", Node = "alice", Addr = "127.0.0.1:9", Unit = "m", TickRate = 62.5, TickBits = 32,
            Labels = { { "build", "7" }, { "network", "l\"an" } },
        };
        try { probe = new Probe(config); }
        catch (IOException e)
        {
            Console.WriteLine(e.Message);
            Environment.Exit(3);
        }
    }

    static void Position(string[] field)
    {
        Entity id = field[1];
        if (field[1] == "7") id = 7u;
        double? viewTick = field[7] == "" ? (double?)null : Whole(field[7]) / 64.0;
        frame.Position(id, Whole(field[2]) / 64f, Whole(field[3]) / 64f, Whole(field[4]) / 64f, field[5] == "1", field[6], viewTick);
    }

    static void Play(string[] field)
    {
        switch (field[0])
        {
            case "start": Start(field); break;
            case "await": while (probe.Exchanges < Whole(field[1])) Thread.Sleep(5); break;
            case "origin": origin = Whole(field[1]) + ClockDifference(); break;
            case "frame":
                frame = probe.Now(Whole(field[2]));
                frame.Micros = origin + Whole(field[1]);
                break;
            case "position": Position(field); break;
            case "broken": frame.Position(field[1], double.NaN, double.PositiveInfinity, double.NegativeInfinity); break;
            case "spawn": frame.Spawn(field[1]); break;
            case "despawn": frame.Despawn(field[1]); break;
            case "teleport": frame.Teleport(field[1]); break;
            case "input": frame.Input(field[1], field[2]); break;
            case "snapshot": frame.Snapshot(Whole(field[1])); break;
            case "epoch": frame.Epoch(); break;
            case "marker": frame.Marker(field[1]); break;
            case "sleep": Thread.Sleep((int)Whole(field[1])); break;
            case "crash": Process.GetCurrentProcess().Kill(); break;
        }
    }
}
