#nullable enable

using System;
using System.Collections.Generic;

namespace Worldmesh
{
    /// <summary>
    /// What a player asks of one step. X and Z are along the world's axes, in thousandths of full speed.
    /// </summary>
    internal readonly struct Move
    {
        public const double FullSpeed = 1000;

        public Move(int x, int z, bool jump) => (X, Z, Jump) = (x, z, jump);

        public int X { get; }
        public int Z { get; }
        public bool Jump { get; }

        public Value ToValue() => Jump ? Value.Of(("X", X), ("Z", Z), ("Jump", true)) : Value.Of(("X", X), ("Z", Z));
    }

    /// <summary>
    /// The private component physics.Stance, and one step of a walking player, as game/physics takes it. The arithmetic
    /// keeps the server's order, so that it gives the same bits; client/testdata/steps.json holds it to that.
    /// </summary>
    internal sealed class Stance
    {
        private const double SwimSpeed = 4;

        /// <summary>The furthest that one step goes up or down.</summary>
        private const double MaxDrop = 64;

        private readonly double ledge, weight, buoyancy, gravity, drag, reach;
        private readonly double speed, jumpHeight, acceleration, airAcceleration;
        private readonly List<string> passable, except, fluid;

        public Stance(Value v)
        {
            var (body, gait) = (v["Body"], v["Gait"]);
            (Done, Waiting, TickRate) = (v["Done"].AsLong(), v["Waiting"].AsInt(), v["TickRate"].AsDouble());
            (Position, Velocity, Extent) = (Vector.Read(v["Position"]), Vector.Read(v["Velocity"]), new Extent(v));
            (OnGround, InFluid) = (body["OnGround"].AsBool(), body["InFluid"].AsBool());
            (Width, Height, ledge) = (body["Width"].AsDouble(), body["Height"].AsDouble(), body["Step"].AsDouble());
            (weight, buoyancy) = (body["Weight"].AsDouble(), body["Buoyancy"].AsDouble());
            (speed, jumpHeight) = (gait["Speed"].AsDouble(), gait["JumpHeight"].AsDouble());
            (acceleration, airAcceleration) = (gait["Acceleration"].AsDouble(), gait["AirAcceleration"].AsDouble());
            (gravity, drag, reach) = (v["Gravity"].AsDouble(), v["Drag"].AsDouble(), v["Reach"].AsDouble());
            List<string> Names(string key) => v[key].AsList(name => name.AsString());
            (passable, except, fluid) = (Names("Passable"), Names("Except"), Names("Fluid"));
        }

        /// <summary>The number of the last step that the server has taken.</summary>
        public long Done { get; }

        /// <summary>How many more moves the server holds.</summary>
        public int Waiting { get; }

        public double TickRate { get; }
        public double Width { get; }
        public double Height { get; }
        public Extent Extent { get; }
        public Vector Position { get; set; }
        public Vector Velocity { get; private set; }
        public bool OnGround { get; private set; }
        public bool InFluid { get; private set; }

        public static double Across(Vector way) => Math.Sqrt((way.X * way.X) + (way.Z * way.Z));

        public bool IsSolid(Cell? cell) =>
            cell != null && cell.Name.Length > 0 && (!Matches(passable, cell.Name) || Matches(except, cell.Name)) &&
            !Matches(fluid, cell.Name);

        public bool IsWet(Cell? cell) =>
            cell != null && (cell.Fluid.Length > 0 || (cell.Name.Length > 0 && Matches(fluid, cell.Name)));

        public bool SameAs(Stance other) =>
            (Position - other.Position).Length + (Velocity - other.Velocity).Length == 0 &&
            (OnGround, InFluid) == (other.OnGround, other.InFluid);

        /// <summary>Returns the stance after a step.</summary>
        public Stance Step(Move move, Func<Vector, Cell?> ground)
        {
            var (next, dt) = ((Stance)MemberwiseClone(), 1 / TickRate);
            next.Steer(move, dt);
            var at = Extent.Wrap(next.Advance(new Box(this, ground), dt));
            next.Position = new Vector(
                Space.Clamp(at.X, Extent.MinX, Extent.MaxX - Box.Skin),
                at.Y,
                Space.Clamp(at.Z, Extent.MinZ, Extent.MaxZ - Box.Skin));
            return next;
        }

        private static bool Matches(List<string> patterns, string name)
        {
            const StringComparison Exactly = StringComparison.Ordinal;
            foreach (var pattern in patterns)
            {
                var anyStart = pattern.StartsWith("*", Exactly);
                var text = anyStart ? pattern.Substring(1) : pattern;
                var anyEnd = text.EndsWith("*", Exactly);
                if (anyEnd) text = text.Substring(0, text.Length - 1);
                var matches = anyEnd
                    ? anyStart ? name.Contains(text) : name.StartsWith(text, Exactly)
                    : anyStart ? name.EndsWith(text, Exactly) : name == text;
                if (matches) return true;
            }
            return false;
        }

        private void Steer(Move move, double dt)
        {
            var wish = new Vector(move.X, 0, move.Z);
            wish *= speed / Math.Max(Across(wish), Move.FullSpeed);
            var (most, change) = ((OnGround || InFluid ? acceleration : airAcceleration) * dt, wish - Velocity);
            if (Across(change) > most) wish = Velocity + (change * (most / Across(change)));
            var y = Velocity.Y;
            if (move.Jump && InFluid) y = Math.Max(y, SwimSpeed);
            else if (move.Jump && OnGround) y = Math.Sqrt(Math.Max(2 * gravity * weight * jumpHeight, 0));
            Velocity = wish.With(Axis.Y, y);
        }

        /// <summary>Returns where the box ends up.</summary>
        private Vector Advance(Box box, double dt)
        {
            var (buried, wet) = box.Probe();
            InFluid = wet;
            if (buried)
            {
                Velocity = default;
                return box.Escape();
            }
            var (v, fall) = (Velocity, gravity * weight * dt);
            if (wet) (v, fall) = (v * (1 / (1 + (drag * dt))), fall * (1 - buoyancy));
            var meanY = v.Y - (fall / 2);
            var way = v.With(Axis.Y, meanY) * dt;
            var along = Math.Max(Math.Abs(way.X), Math.Abs(way.Z));
            var over = Math.Max(along / reach, Math.Max(Math.Abs(way.Y) / MaxDrop, 1));
            var hit = box.Move(new Vector(way.X / over, way.Y / over, way.Z / over), OnGround || wet ? ledge : 0);
            Velocity = new Vector(hit.X ? 0 : v.X, hit.Y ? 0 : v.Y - fall, hit.Z ? 0 : v.Z);
            OnGround = hit.Y && meanY < 0;
            return box.At;
        }
    }
}
