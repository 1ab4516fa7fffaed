#nullable enable

using System;

namespace Worldmesh
{
    /// <summary>A body on its way through the blocks, one axis at a time. See <see cref="Stance"/>.</summary>
    internal struct Box
    {
        /// <summary>How far a box may overlap a cell and still only touch it.</summary>
        public const double Skin = 1e-6;

        /// <summary>Beyond this height, up or down, every cell is solid.</summary>
        private const double MaxHeight = 999_999_000;

        private readonly Stance stance;
        private readonly Func<Vector, Cell?> ground;

        public Box(Stance stance, Func<Vector, Cell?> ground) =>
            (this.stance, this.ground, At) = (stance, ground, stance.Position);

        /// <summary>The middle of its base.</summary>
        public Vector At { get; private set; }

        /// <summary>Looks at the cells on the upright line through the box's middle.</summary>
        public readonly (bool Buried, bool Wet) Probe()
        {
            var (buried, wet) = (false, false);
            for (var y = Math.Floor(At.Y + Skin); y <= Math.Floor(At.Y + stance.Height - Skin); y++)
            {
                var cell = ground(At.Floor().With(Axis.Y, y));
                (buried, wet) = (buried || stance.IsSolid(cell), wet || stance.IsWet(cell));
            }
            return (buried, wet);
        }

        /// <summary>Returns where a buried box goes: onto the block that its feet are in, if there is room.</summary>
        public readonly Vector Escape()
        {
            var lifted = this;
            lifted.At = At.With(Axis.Y, Math.Floor(At.Y + Skin) + 1);
            return lifted.Probe().Buried ? At : lifted.At;
        }

        /// <summary>Goes as far as it can, up a ledge if that gets it further, and says where it was stopped.</summary>
        public (bool X, bool Y, bool Z) Move(Vector way, double ledge)
        {
            var y = Slide(Axis.Y, way.Y);
            var (climber, from) = (this, At);
            var (x, z) = (Slide(Axis.X, way.X), Slide(Axis.Z, way.Z));
            if (ledge == 0 || (!x && !z)) return (x, y, z);
            climber.Slide(Axis.Y, ledge);
            var (aboveX, aboveZ) = (climber.Slide(Axis.X, way.X), climber.Slide(Axis.Z, way.Z));
            var landed = climber.Slide(Axis.Y, from.Y - climber.At.Y);
            if (!landed || Stance.Across(climber.At - from) <= Stance.Across(At - from) + Skin) return (x, y, z);
            At = climber.At;
            return (aboveX, true, aboveZ);
        }

        /// <summary>
        /// Moves up to the first solid layer of cells past the one it is in, and says if there was one.
        /// </summary>
        private bool Slide(Axis axis, double by)
        {
            var (at, half) = (At[axis], (stance.Width / 2) - Skin);
            var low = new Vector(At.X - half, At.Y + Skin, At.Z - half).Floor();
            var high = new Vector(At.X + half, At.Y + stance.Height - Skin, At.Z + half).Floor();
            var (below, above) = axis == Axis.Y ? (0, stance.Height) : (stance.Width / 2, stance.Width / 2);
            var layer = axis == Axis.Y ? (by > 0 ? high : low).Y : Math.Floor(at);
            while (by > 0 ? ++layer < at + above + by : by < 0 && --layer + 1 > at - below + by)
            {
                if (!AnySolid(low.With(axis, layer), high.With(axis, layer))) continue;
                At = At.With(axis, by > 0 ? Math.Max(at, layer - above) : Math.Min(at, layer + 1 + below));
                return true;
            }
            At = At.With(axis, at + by);
            return false;
        }

        private readonly bool AnySolid(Vector low, Vector high)
        {
            for (var y = low.Y; y <= high.Y; y++)
            {
                for (var z = low.Z; z <= high.Z; z++)
                {
                    for (var x = low.X; x <= high.X; x++)
                    {
                        if (Math.Abs(y) > MaxHeight || stance.IsSolid(ground(new Vector(x, y, z)))) return true;
                    }
                }
            }
            return false;
        }
    }
}
