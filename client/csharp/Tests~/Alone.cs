#nullable enable

using System;
using System.Collections.Generic;
using System.IO;
using System.IO.Compression;
using System.Linq;

namespace Worldmesh.Tests
{
    using static Program;

    /// <summary>The tests that need no server. They run in client/testdata.</summary>
    internal static class Alone
    {
        private static readonly Value Samples = Value.Parse(File.ReadAllText("frames.json"));
        private static readonly List<string> Names = Samples["Names"].AsList(name => name.AsString());
        private static readonly Value Poses = Value.Parse(File.ReadAllText("poses.json"));
        private static readonly Extent Torus = new(Poses["World"]);

        public static void SampleFramesGiveTheirViews()
        {
            foreach (var form in new[] { "Version2", "Deflated" })
            {
                var view = new View();
                foreach (var want in Items(Samples["Frames"]))
                {
                    var what = $"{form}, {want["What"]}";
                    var news = view.Apply(Convert.FromHexString(want[form].AsString()), Names, 0);
                    Same(view.TickRate, Samples["World"]["TickRate"].AsInt(), what);
                    Same((view.Tick, view.Applied), (want["Tick"].AsLong(), want["Applied"].AsLong()), what);
                    Same($"{view.Private}", $"{want["Private"]}", what);
                    Same(view.Entities.Count, Items(want["Entities"]).Count, what);
                    foreach (var e in Items(want["Entities"]))
                    {
                        var pose = new Pose(
                            Vector.Read(e), e["Pitch"].AsDouble(), e["Yaw"].AsDouble(), e["Roll"].AsDouble());
                        var got = view.Entities[e["Id"].AsLong()];
                        Same(($"{got.Uuid}", got.Pose, got.Tick),
                            (e["UUID"].AsString(), pose, e["Tick"].AsLong()), what);
                        Same($"{got.Components}", $"{e["Components"]}", what);
                    }
                    foreach (var b in Items(want["Blocks"]))
                    {
                        Same(view.Blocks.At(Vector.Read(b))?.Name ?? "", b["Name"].AsString(), what);
                    }
                    var outputs = want["Outputs"].AsList(
                        o => (o["Name"].AsString(), o["Tick"].AsLong(), $"{o["Value"]}"));
                    Check(news.Outputs.Select(o => (o.Name, o.Tick, $"{o.Value}")).SequenceEqual(outputs), what);
                }
            }
        }

        public static void ASpoiltFrameThrowsOnlyWhatAPlayerCatches()
        {
            var errors = 0;
            foreach (var form in new[] { "Version2", "Deflated" })
            {
                var frame = Convert.FromHexString(Items(Samples["Frames"])[0][form].AsString());
                for (var i = 0; i < frame.Length * 8; i++)
                {
                    var spoilt = (byte[])frame.Clone();
                    spoilt[i / 8] ^= (byte)(1 << (i % 8));
                    try
                    {
                        new View().Apply(spoilt, Names, 0);
                    }
                    catch (Exception error) when (Player.IsMalformed(error))
                    {
                        errors++;
                    }
                }
            }
            Check(errors > 100, "most of the errors are found");
        }

        public static void ARecordMayNotInflatePastItsLimit()
        {
            var bomb = new MemoryStream();
            using (var deflater = new DeflateStream(bomb, CompressionLevel.Fastest)) deflater.Write(new byte[17 << 20]);
            Throws<InvalidDataException>(() => new Reader(bomb.ToArray()).Inflate());
        }

        public static void StepsAreTheServersToTheBit()
        {
            foreach (var course in Items(Value.Parse(File.ReadAllText("steps.json"))["Courses"]))
            {
                var (stance, blocks) = (new Stance(course["Start"]), Items(course["Blocks"]));
                Cell? Ground(Vector at)
                {
                    at = stance.Extent.Wrap(at);
                    var found = blocks.FindLast(b => Enumerable.Range(0, 3).All(i =>
                        Items(b["From"])[i].AsDouble() <= at[(Axis)i] && at[(Axis)i] <= Items(b["To"])[i].AsDouble()));
                    return new Cell { Name = found["Name"].AsString(), Fluid = found["Fluid"].AsString() };
                }
                foreach (var row in course["Steps"].AsList(Items))
                {
                    stance = stance.Step(new Move(row[0].AsInt(), row[1].AsInt(), row[2].AsBool()), Ground);
                    var (p, v) = (stance.Position, stance.Velocity);
                    var got = new[] { p.X, p.Y, p.Z, v.X, v.Y, v.Z }.Select(BitConverter.DoubleToInt64Bits);
                    var want = row.GetRange(3, 6).Select(n => BitConverter.DoubleToInt64Bits(n.AsDouble()));
                    Check(got.SequenceEqual(want), $"{course["What"]}: got {p} {v}, want {(Value)row}");
                    Same((stance.OnGround, stance.InFluid), (row[9].AsBool(), row[10].AsBool()), $"{course["What"]}");
                }
            }
        }

        public static void JsonIsReadAndWrittenExactly()
        {
            const string Text = @"{""a\""\\\u000a"":[-9223372036854775808,18446744073709551615,0.1,1E+300,null,{}]}";
            Same(Value.Parse(Text.Replace(",", " ,\n")).ToString(), Text, "JSON");
            foreach (var bad in new[] { "", "[1,]", "{1:2}", "\"\\u12", "1 2", "[1 2]", new string('[', 5000) })
            {
                Throws<FormatException>(() => Value.Parse(bad));
            }
            Throws<ArgumentException>(() => ((Value)double.NaN).ToString());
            Throws<InvalidCastException>(() => ((Value)"text").AsDouble());
        }

        public static void PosesAreDrawnAsTheVectorsSay()
        {
            static Pose PoseIn(List<Value> row) => new(new Vector(row[1].AsDouble(), 0, 0), 0, row[2].AsDouble(), 0);
            foreach (var want in Items(Poses["Trails"]))
            {
                var (trail, rate) = (new Trail(), Poses["World"]["TickRate"].AsInt());
                foreach (var row in want["Told"].AsList(Items)) trail.Add(row[0].AsLong(), PoseIn(row), rate);
                foreach (var row in want["Drawn"].AsList(Items))
                {
                    Same(trail.At(row[0].AsDouble(), Torus), PoseIn(row), $"{want["What"]}");
                }
            }
        }

        public static void TheDrawnTickIsThatOfTheVectors()
        {
            var clock = new Clock(Poses["World"]["TickRate"].AsInt());
            foreach (var row in Poses["Clock"].AsList(Items))
            {
                var now = row[1].AsDouble() / 1000;
                clock.Hear(row[0].AsLong(), now);
                Check(Math.Abs(clock.TickAt(now) - row[2].AsDouble()) < 1e-6, $"the tick at {now} s");
            }
        }

        public static void ARayStopsAtTheFirstBlockRoundATorus()
        {
            var blocks = new Blocks();
            blocks.Reset(Torus);
            // Block A is at 2, 0, 0.
            blocks.ReadSection((0, 0), new Reader(Convert.FromHexString("000b0200010101410000000000")));
            var hit = blocks.Cast(new Vector(62.5, 0.5, 0.5), new Vector(9, 0, 0), 8)!.Value;
            Same((hit.Block, hit.Normal, hit.Distance), (new Vector(66, 0, 0), new Vector(-1, 0, 0), 3.5), "the hit");
            Check(blocks.Cast(new Vector(2.5, 9.5, 0.5), new Vector(0, -1, 0), 8) == null, "out of reach");
            Throws<ArgumentException>(() => blocks.Cast(default, default, 8));
        }

        public static void BadOptionsAndLongFramesAreRefusedAtOnce()
        {
            static Player At(params string[] servers) => new(new PlayerOptions { Servers = servers });
            Throws<ArgumentException>(() => At());
            Throws<ArgumentException>(() => At("localhost:8080"));
            using var player = At("http://127.0.0.1"); // It is never updated, so it never connects.
            Throws<ArgumentException>(() => player.Chat(new string('a', 9000)));
        }

        /// <summary>Unity ignores a file of a package that has no .meta.</summary>
        public static void EachFileThatUnitySeesHasAMeta()
        {
            var files = Directory.GetFileSystemEntries("../csharp").Concat(Directory.GetFiles("../csharp/Runtime"));
            foreach (var file in files.Where(f => !f.Contains("csharp/.") && !f.EndsWith('~')))
            {
                var other = Path.GetExtension(file) == ".meta" ? file[..^5] : file + ".meta";
                Check(Path.Exists(other), $"{file} has its other half");
            }
        }

        private static List<Value> Items(Value list) => list.AsList(item => item);
    }
}
