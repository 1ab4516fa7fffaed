#nullable enable

using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Game;

namespace Worldmesh.Tests
{
    using static Program;

    /// <summary>
    /// Plays on a real cluster. internal/app/sdktest has the game, and the same stories for the browser.
    /// </summary>
    internal sealed class Stories
    {
        private static readonly Controls East = new() { Forward = 1, Yaw = -Math.PI / 2 };

        private readonly string[] servers;
        private readonly List<Player> players = new();

        public Stories(string[] servers) => this.servers = servers;

        public void PlaysWithAnother()
        {
            var (bo, seen) = (Join(new PlayerOptions { Servers = new[] { servers[1] } }), new HashSet<Entity>());
            bo.Entered += entity => seen.Add(entity);
            bo.Exited += entity => seen.Remove(entity);
            var (ada, walker) = Arrive(new PlayerOptions { Servers = servers, Name = "ada" });
            Until("bo sees ada", () => seen.Any(entity => entity.Id == ada.Self!.Id), walker);
            var other = bo.View.Entities[ada.Self!.Id];

            var outfit = new DressInput
            {
                Long = long.MinValue,
                Huge = ulong.MaxValue,
                Maybe = 0,
                Rows = { new() { "é😀\n", null } },
                Stock = { ["nails"] = new() { Count = 7 } },
                Hats = { new DressInputHatsItemHood { Up = true } },
                Any = Value.Parse(@"{""deep"": [1.5]}"),
                Owner = other.Uuid,
                Spare = { new Crown { Jewels = 2 } },
                Labels = { MadeBy = other.Uuid, Size = 0 },
            };
            Same((outfit.Value, outfit.TestOutfit, outfit.Mood, outfit.At.Y), (0.1, "plain", "Wild", 2), "defaults");
            DressedOutput? echo = null;
            ada.On(Outputs.Dressed, value => echo = value);
            Await(ada.Send(Inputs.Dress, outfit));
            TestOutfit? worn = null;
            Until("the outfit", () => echo != null && other.Components.TryGet(Components.TestOutfit, out worn), walker);
            Same($"{Outputs.Dressed.Write(echo!)}", $"{Inputs.Dress.Write(outfit)}", "the output");
            Same($"{Components.TestOutfit.Write(worn!)}", $"{Inputs.Dress.Write(outfit)}", "the component");
            Check(worn!.Hats[0] is TestOutfitHatsItemHood { Up: true }, "the variant");
            Same((worn.Owner, worn.Spare[0].Jewels + worn.Best.Jewels), (other.Uuid, 2), "a UUID, and a shared class");
            Check(worn.Labels is { Size: 0, MadeAt: null, Washed: null }, "the meta that was given, and no other");

            ada.Input("Fly", default);
            Throws<RefusedException>(() => Until("a refusal that nobody listens for", () => false));
            var refusal = Throws<RefusedException>(() => Await(ada.Send(Inputs.Dress, new() { Mood = "Sad" })));
            Check(refusal.Message.Contains("Mood"), refusal.Message);

            var lines = new List<string>();
            ada.Said += lines.Add;
            bo.Chatted += (from, text) => lines.Add($"{from}: {text}");
            Await(Task.WhenAll(ada.Chat("hello"), ada.Command("/help")));
            Until("the lines", () => lines.Contains("guest-ada: hello") && lines.Any(line => line.Contains("/help")));

            var block = ada.View.Blocks.Cast(walker.Position!.Value, new Vector(0, -1, 0), 2)!.Value.Block;
            var changed = false;
            ada.ChunkChanged += at => changed |= at == (0, 0);
            Await(ada.Send(Inputs.Dig, new() { X = block.X, Y = block.Y, Z = block.Z }));
            Until("the fall", () => changed && other.Pose.Position.Y == block.Y, walker);

            Await(ada.Send(Inputs.Shove, new() { Y = 20, Z = 15 }));
            Until("the shove", () => Math.Min(walker.Position!.Value.Z, other.Pose.Position.Z) > block.Z + 1, walker);
            Settle(ada, walker);

            var between = false;
            Until("a smooth walk", () =>
            {
                var x = bo.View.PoseOf(other).Position.X;
                between |= x > 1 && x < other.Pose.Position.X;
                return x > 36 && between;
            }, walker, () => East);
            Await(ada.Leave());
            Until("ada's exit", () => !seen.Contains(other));
            Await(bo.Leave());
        }

        public void PredictsThroughDelay()
        {
            var began = Stopwatch.StartNew();
            var player = Join(new PlayerOptions { Servers = servers });
            Until("the terrain", () => player.View.Blocks.Chunks.Count == 25);
            Console.WriteLine($"terrain after {began.ElapsedMilliseconds} ms");
            var walker = new Walker(player);
            double X() => walker.Position!.Value.X;
            // A machine that stands still for a second does cause a correction, so there are three tries.
            for (var tries = 1; ; tries++)
            {
                Settle(player, walker);
                var (x, before) = (X(), walker.Corrections);
                walker.Update(East);
                Check(X() > x, "the step shows in the next frame");
                Until("a walk", () => X() > x + 100, walker,
                    () => new Controls { Forward = 1, Yaw = East.Yaw + (Math.Sin(X() / 5) / 2), Jump = X() % 20 < 1 });
                Settle(player, walker);
                Console.WriteLine($"{walker.Corrections - before} corrections in 100 blocks, over three borders");
                if (walker.Corrections == before) break;
                Check(tries < 3, "no correction");
            }
            Await(player.Leave());
        }

        public void StopsWhenRefusedOrReplaced()
        {
            Func<Task<string>>[] tokens = { () => Task.FromResult("forged"), () => throw new TimeoutException() };
            foreach (var token in tokens)
            {
                var refused = Join(new PlayerOptions { Servers = servers, Token = token });
                Same(Throws<ClosedException>(() => Await(refused.Chat("hi"))).Code, ClosedException.Refused, "code");
            }
            var options = new PlayerOptions { Servers = servers };
            var (first, walker) = Arrive(options);
            Until("a walk", () => walker.Position!.Value.X > 3, walker, () => East);
            var (second, heir) = Arrive(options);
            Until("the takeover", () => first.State == ConnectionState.Closed && first.Error!.Code == 4002);
            Until("another walk", () => second.Self!.Pose.Position.X > 10, heir, () => East);
            Await(second.Leave());
        }

        public void OutlivesItsNode()
        {
            var (player, walker) = Arrive(new PlayerOptions { Servers = servers });
            var node = player.Welcome["Node"].AsString();
            Until("a walk", () => player.Self!.Pose.Position.X > 20, walker, () => East);
            var counted = Task.WhenAll(Enumerable.Range(0, 20).Select(_ => player.Send(Inputs.Count, new())));
            Console.WriteLine($"kill {node}");
            Until("another node", () => counted.IsCompleted && player.Welcome["Node"].AsString() != node,
                walker, () => East);
            var x = walker.Position!.Value.X;
            Until("more walking", () => player.Self?.Pose.Position.X > x + 40, walker, () => East);
            Settle(player, walker);
            player.View.Private.TryGet(Private.Tally, out var tally);
            Same(tally, 20, "the tally");
            Await(player.Leave());
        }

        public void GoesOnAfterARewind()
        {
            var (player, walker) = Arrive(new PlayerOptions { Servers = servers });
            long Tally() => player.View.Private[Private.Tally.Name].AsLong();
            Await(player.Send(Inputs.Count, new()));
            var then = DateTime.UtcNow.AddMilliseconds(1); // A stamp may be ahead of the clock by less.
            Until("a walk", () => player.Self!.Pose.Position.X > 40, walker, () => East);
            Await(player.Send(Inputs.Count, new()));
            Until("the second count", () => Tally() == 2, walker);
            Settle(player, walker);
            Console.WriteLine($"rewind {then:O}");
            Until("the past", () => Tally() == 1 && walker.Position!.Value.X < 32, walker);
            Until("another walk", () => player.Self?.Pose.Position.X > 40, walker, () => East);
            Await(player.Send(Inputs.Count, new()));
            Until("a count", () => Tally() == 2, walker);
            Settle(player, walker);
            Await(player.Leave());
        }

        private Player Join(PlayerOptions options)
        {
            players.Add(new Player(options));
            return players[^1];
        }

        private (Player, Walker) Arrive(PlayerOptions options)
        {
            var player = Join(options);
            var walker = new Walker(player);
            Settle(player, walker);
            return (player, walker);
        }

        /// <summary>Waits until the player is at rest, just where the server has them.</summary>
        private void Settle(Player player, Walker walker) => Until("rest", () =>
        {
            var told = new Stance(player.View.Private[Private.PhysicsStance.Name]);
            return told.OnGround && told.Velocity.Length == 0 && (told.Position - walker.Position)?.Length < 1e-9;
        }, walker);

        private void Await(Task task)
        {
            Until("a request", () => task.IsCompleted);
            task.GetAwaiter().GetResult();
        }

        /// <summary>Draws frames until something holds.</summary>
        private void Until(string what, Func<bool> holds, Walker? walker = null, Func<Controls>? controls = null)
        {
            for (var waited = Stopwatch.StartNew(); !holds(); Thread.Sleep(16))
            {
                Check(waited.Elapsed.TotalMinutes < 1, $"waiting for {what}");
                players.ForEach(player => player.Update());
                walker?.Update(controls?.Invoke() ?? default);
            }
        }
    }
}
