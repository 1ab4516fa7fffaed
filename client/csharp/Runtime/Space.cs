#nullable enable

using System;

namespace Worldmesh
{
    /// <summary>A point or a way, in blocks. Y is up and the axes are right-handed: for Unity, negate Z.</summary>
    public readonly struct Vector
    {
        public Vector(double x, double y, double z) => (X, Y, Z) = (x, y, z);

        public double X { get; }
        public double Y { get; }
        public double Z { get; }
        public double Length => Math.Sqrt((X * X) + (Y * Y) + (Z * Z));

        internal double this[Axis axis] => axis == Axis.X ? X : axis == Axis.Y ? Y : Z;

        public static Vector operator +(Vector a, Vector b) => new(a.X + b.X, a.Y + b.Y, a.Z + b.Z);
        public static Vector operator -(Vector a, Vector b) => new(a.X - b.X, a.Y - b.Y, a.Z - b.Z);
        public static Vector operator *(Vector v, double k) => new(v.X * k, v.Y * k, v.Z * k);

        public override string ToString() => FormattableString.Invariant($"({X}, {Y}, {Z})");

        internal static Vector Read(Value v) => new(v["X"].AsDouble(), v["Y"].AsDouble(), v["Z"].AsDouble());

        internal Vector Floor() => new(Math.Floor(X), Math.Floor(Y), Math.Floor(Z));

        internal Vector With(Axis axis, double n) =>
            new(axis == Axis.X ? n : X, axis == Axis.Y ? n : Y, axis == Axis.Z ? n : Z);
    }

    /// <summary>Where an entity stands and looks, in radians. For Unity, negate pitch and yaw.</summary>
    public readonly struct Pose
    {
        public Pose(Vector position, double pitch, double yaw, double roll) =>
            (Position, Pitch, Yaw, Roll) = (position, pitch, yaw, roll);

        public Vector Position { get; }
        public double Pitch { get; }
        public double Yaw { get; }
        public double Roll { get; }
    }

    /// <summary>The ground that a world covers. It includes its minimum and not its maximum.</summary>
    public readonly struct Extent
    {
        /// <summary>Takes a value with the keys Bounds and Wrap.</summary>
        internal Extent(Value world)
        {
            const double Far = 1e9;
            var bounds = world["Bounds"];
            double Edge(string key, double otherwise) => bounds.IsNull ? otherwise : bounds[key].AsDouble();
            (MinX, MinZ, MaxX, MaxZ) = (Edge("MinX", -Far), Edge("MinZ", -Far), Edge("MaxX", Far), Edge("MaxZ", Far));
            Wraps = world["Wrap"].AsBool();
        }

        public double MinX { get; }
        public double MinZ { get; }
        public double MaxX { get; }
        public double MaxZ { get; }

        /// <summary>Whether opposite edges are joined, as on a torus.</summary>
        public bool Wraps { get; }

        /// <summary>Returns the way from one point to another: the shorter one, on a torus.</summary>
        public Vector Offset(Vector from, Vector to)
        {
            var way = to - from;
            if (!Wraps) return way;
            return new(Math.IEEERemainder(way.X, MaxX - MinX), way.Y, Math.IEEERemainder(way.Z, MaxZ - MinZ));
        }

        internal Vector Wrap(Vector at) => Wraps ? new(Wrap(at.X, MinX, MaxX), at.Y, Wrap(at.Z, MinZ, MaxZ)) : at;

        private static double Wrap(double x, double low, double high) =>
            x - (Math.Floor((x - low) / (high - low)) * (high - low));
    }

    internal enum Axis { X, Y, Z }

    internal static class Space
    {
        public static bool IsFinite(double x) => Math.Abs(x) <= double.MaxValue;
        public static double Clamp(double x, double low, double high) => Math.Min(Math.Max(x, low), high);

        /// <summary>Returns the same angle, within half a turn of 0.</summary>
        public static double Turn(double angle) => Math.IEEERemainder(angle, 2 * Math.PI);
    }
}
