#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;

namespace Worldmesh
{
    /// <summary>What the player is asking for. Angles are in radians: for Unity, negate both.</summary>
    public struct Controls
    {
        /// <summary>From -1 to 1, the way that Yaw faces.</summary>
        public double Forward { get; set; }

        public double Right { get; set; }

        /// <summary>In a fluid it swims up.</summary>
        public bool Jump { get; set; }

        /// <summary>At 0 the player faces -Z, and more turns them left.</summary>
        public double Yaw { get; set; }

        /// <summary>More looks up.</summary>
        public double Pitch { get; set; }

        internal readonly Move ToMove(bool jump)
        {
            var (sin, cos) = (Math.Sin(Yaw), Math.Cos(Yaw));
            var scale = Move.FullSpeed / Math.Max(new Vector(Right, 0, Forward).Length, 1);
            int Whole(double share) => (int)Math.Round(share * scale);
            return new Move(Whole((Right * cos) - (Forward * sin)), Whole((-Right * sin) - (Forward * cos)), jump);
        }
    }

    /// <summary>
    /// Moves a player in a game that has the plugin physics.Walking. It takes each step at once, as the server will,
    /// and takes them again from what the server then says. A player has at most one.
    /// </summary>
    public sealed class Walker
    {
        private const string InputName = "physics.Steps", StanceName = "physics.Stance";

        /// <summary>The server holds no more moves than this.</summary>
        private const int MaxPending = 64;

        // News is sent at most every SendSeconds, and what the server has not answered is sent again every
        // RepeatSeconds.
        private const double SendSeconds = 0.025, RepeatSeconds = 0.2;

        /// <summary>
        /// A server that holds more seconds of moves than this is behind, so the walker slows for it.
        /// </summary>
        private const double Backlog = 0.25;

        // A correction of up to Snap blocks fades, to a third in Fade seconds. A larger one shows at once.
        private const double Snap = 3, Fade = 0.1;

        private readonly Player player;
        private readonly Func<Vector, Cell?> ground;

        /// <summary>
        /// The moves whose steps the server has yet to report. They follow the one with the number done.
        /// </summary>
        private readonly List<Move> pending = new();

        private long done;

        /// <summary>The player after the pending moves.</summary>
        private Stance? stance;

        /// <summary>How much of the next step's time has passed, from 0 to 1.</summary>
        private double share;

        /// <summary>Keeps a jump that was asked for until a step takes it.</summary>
        private bool jump;

        /// <summary>What is left to fade of the corrections.</summary>
        private Vector error;

        private double updated = double.PositiveInfinity;
        private (double At, long Sequence, long Last, double Yaw, double Pitch) sent = (0, 0, -1, 0, 0);

        public Walker(Player player)
        {
            (this.player, ground) = (player, player.View.Blocks.At);
            player.ViewChanged += Reconcile;
            Reconcile();
        }

        /// <summary>Where to draw the player's feet. It is null until the server has said where they are.</summary>
        public Vector? Position { get; private set; }

        public Vector Velocity { get; private set; }
        public bool OnGround { get; private set; }
        public bool InFluid { get; private set; }

        /// <summary>How often the server has had the player elsewhere than was predicted, as after a blow.</summary>
        public int Corrections { get; private set; }

        /// <summary>Reports whether a cell stops the player, by their world's rules.</summary>
        public bool IsSolid(Cell cell) => stance?.IsSolid(cell) ?? cell.Name.Length > 0;

        /// <summary>
        /// Call it once for each frame that is drawn, after the player's Update, whatever is pressed.
        /// </summary>
        public void Update(Controls controls)
        {
            if (!Space.IsFinite(controls.Forward + controls.Right + controls.Yaw + controls.Pitch))
            {
                throw new ArgumentException("controls must be finite numbers", nameof(controls));
            }
            var now = Clock.Now;
            var seconds = Space.Clamp(now - updated, 0, 1); // The server waits for no longer.
            updated = now;
            if (stance == null)
            {
                var inputs = player.Welcome["Inputs"].AsList(name => name.AsString());
                if (player.Welcome.IsNull || inputs.Contains(InputName)) return;
                throw new InvalidOperationException("the game lacks the plugin physics.Walking");
            }
            var (from, next) = Walk(stance, controls, seconds);
            stance = from;
            error *= Math.Exp(-seconds / Fade);
            Position = from.Position + (from.Extent.Offset(from.Position, next.Position) * share) + error;
            (Velocity, OnGround, InFluid) = (next.Velocity, next.OnGround, next.InFluid);
            Send(Space.Turn(controls.Yaw), Space.Clamp(controls.Pitch, -Math.PI / 2, Math.PI / 2), now);
        }

        /// <summary>
        /// Takes the steps whose time has passed, and returns the stances before and after the one that is under way.
        /// That one is taken afresh in each frame, which is why a key shows in the very next.
        /// </summary>
        private (Stance Before, Stance After) Walk(Stance from, Controls controls, double seconds)
        {
            share += seconds * from.TickRate / (1 + (2 * Math.Max((from.Waiting / from.TickRate) - Backlog, 0)));
            for (jump |= controls.Jump; ; share--, jump = controls.Jump)
            {
                var move = controls.ToMove(jump);
                var next = from.Step(move, ground);
                if (move is { X: 0, Z: 0, Jump: false } && next.SameAs(from)) share = 0; // At rest, no step is sent.
                if (share < 1 || pending.Count >= MaxPending)
                {
                    share = Math.Min(share, 1);
                    return (from, next);
                }
                pending.Add(move);
                from = next;
            }
        }

        private void Send(double yaw, double pitch, double now)
        {
            var last = done + pending.Count;
            var news = (last, yaw, pitch) != (sent.Last, sent.Yaw, sent.Pitch);
            var unanswered = pending.Count > 0 || player.View.Applied < sent.Sequence;
            if (news ? now - sent.At < SendSeconds : !unanswered || now - sent.At < RepeatSeconds) return;
            var moves = Value.Of(pending, move => move.ToValue());
            var steps = Value.Of(("First", done + 1), ("Moves", moves), ("Yaw", yaw), ("Pitch", pitch));
            if (player.Input(InputName, steps) is > 0 and var sequence) sent = (now, sequence, last, yaw, pitch);
        }

        /// <summary>Takes the pending steps again, from the server's word and through the latest blocks.</summary>
        private void Reconcile()
        {
            if (player.Self is not { Pose: { Position: var place } }) return;
            var (before, told) = (stance, new Stance(player.View.Private[StanceName]));
            if (told.TickRate == 0)
            {
                stance = null;
                return;
            }
            pending.RemoveRange(0, (int)Space.Clamp(told.Done - done, 0, pending.Count));
            done = Math.Max(done, told.Done); // A crash loses the server's count, and it then takes up ours.
            // A stance is made at each tick, so for a moment after a teleport only the pose, which is rounded, is
            // right.
            var rounding = 0.01 + (Math.Abs(place.Y) * 1e-6);
            if (told.Extent.Offset(place, told.Position).Length > rounding) told.Position = place;
            stance = pending.Aggregate(told, (from, move) => from.Step(move, ground));
            var mistake = told.Extent.Offset(stance.Position, (before ?? stance).Position);
            if (mistake.Length == 0) return;
            // A compiler that fuses multiplications with additions is wrong in the last bits, which is no correction.
            if (mistake.Length > Box.Skin) Corrections++;
            error = (error + mistake).Length > Snap ? default : error + mistake;
        }
    }
}
