#nullable enable

using System;
using System.Collections.Generic;
using System.Diagnostics;

namespace Worldmesh
{
    /// <summary>
    /// Says which tick to draw: one that is old enough for the poses on both sides of it to have come.
    /// </summary>
    internal sealed class Clock
    {
        /// <summary>
        /// The usual time from one pose of a moving entity to its next, in seconds, with some to spare.
        /// </summary>
        public const double Pace = 0.15;

        /// <summary>The most that jitter adds to the delay, in seconds.</summary>
        private const double MaxMargin = 0.35;

        /// <summary>Each frame counts for this share in the running means.</summary>
        private const double Gain = 1.0 / 16;

        private readonly double rate;
        private double latest, drawn;

        // The mean of how far the ticks that come are ahead of this machine's clock, and of its error, in seconds.
        private double lead = double.PositiveInfinity, jitter;

        public Clock(int tickRate) => rate = tickRate;

        /// <summary>This machine's clock, in seconds.</summary>
        public static double Now => (double)Stopwatch.GetTimestamp() / Stopwatch.Frequency;

        public void Hear(long tick, double now)
        {
            var error = (tick / rate) - now - lead;
            latest = tick;
            if (Math.Abs(error) > 1)
            {
                lead = (tick / rate) - now; // The world has been paused or taken back, or this is the first frame.
                return;
            }
            lead += error * Gain;
            jitter += (Math.Abs(error) - jitter) * Gain;
        }

        /// <summary>Returns a tick with a fraction. It goes back only if the world does.</summary>
        public double TickAt(double now)
        {
            var delay = Math.Max(Pace, 2 / rate) + Math.Min(2 * jitter, MaxMargin);
            return drawn = Space.Clamp((now + lead - delay) * rate, drawn, latest);
        }
    }

    /// <summary>The poses that one entity has had in the last second.</summary>
    internal sealed class Trail
    {
        /// <summary>
        /// One that has gone further from one pose to the next has jumped, and is not drawn on the way.
        /// </summary>
        private const double Jump = 16;

        private readonly List<(long Tick, Pose Pose)> poses = new();

        public void Add(long tick, Pose pose, int tickRate)
        {
            while (poses.Count > 0 && poses[poses.Count - 1].Tick >= tick) poses.RemoveAt(poses.Count - 1);
            // Nothing is sent of one that stands still, so after a long gap it has only just set off.
            var setOff = tick - (long)Math.Ceiling(Clock.Pace * tickRate);
            if (poses.Count > 0 && poses[poses.Count - 1].Tick < setOff)
            {
                poses.Add((setOff, poses[poses.Count - 1].Pose));
            }
            poses.Add((tick, pose));
            while (poses.Count > 2 && poses[1].Tick < tick - tickRate) poses.RemoveAt(0);
        }

        public Pose At(double tick, Extent extent)
        {
            var next = 0;
            while (next < poses.Count && poses[next].Tick <= tick) next++;
            if (next == 0 || next == poses.Count) return poses[Math.Max(next - 1, 0)].Pose;
            var ((start, from), (end, to)) = (poses[next - 1], poses[next]);
            var (way, share) = (extent.Offset(from.Position, to.Position), (tick - start) / (end - start));
            if (way.Length > Jump) return from;
            double Turn(double a, double b) => a + (Space.Turn(b - a) * share);
            var position = from.Position + (way * share);
            return new Pose(position, Turn(from.Pitch, to.Pitch), Turn(from.Yaw, to.Yaw), Turn(from.Roll, to.Roll));
        }
    }
}
