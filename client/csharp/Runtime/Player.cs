#nullable enable

using System;
using System.Collections.Generic;
using System.IO;
using System.Security.Cryptography;
using System.Text;
using System.Threading.Tasks;

namespace Worldmesh
{
    /// <summary>
    /// A player in a cluster. It logs in, and again on another server whenever its connection breaks. Use it from one
    /// thread. Nothing changes, and no event is raised, except inside <see cref="Update"/>.
    /// </summary>
    public sealed class Player : IDisposable
    {
        private readonly Link link;
        private readonly Outbox outbox;

        /// <summary>
        /// The events that have yet to be raised. If a listener throws, the next Update raises the rest.
        /// </summary>
        private readonly Queue<Action> events = new();

        private readonly TaskCompletionSource<bool> ended = new();
        private List<string> names = new();
        private long sequence;
        private bool leaving;

        public Player(PlayerOptions options)
        {
            link = new Link(options.Servers, options.Hello);
            outbox = new Outbox(link, events);
        }

        /// <summary>Each login makes the state Connected. After Closed, <see cref="Error"/> says why.</summary>
        public event Action<ConnectionState>? StateChanged;

        /// <summary>A new world or a new connection has every entity exit, and some enter.</summary>
        public event Action<Entity>? Exited;

        public event Action<Entity>? Entered;

        /// <summary>A chunk's blocks have come, changed or gone.</summary>
        public event Action<(int X, int Z)>? ChunkChanged;

        /// <summary>Comes after each change to the view, and after the three events above.</summary>
        public event Action? ViewChanged;

        public event Action<Output>? OutputReceived;

        /// <summary>A line for this player, such as a command's reply.</summary>
        public event Action<string>? Said;

        /// <summary>Gives who spoke, or "" for an announcement, and their line.</summary>
        public event Action<string, string>? Chatted;

        /// <summary>Gives an input's sequence number, and the reason. With no listener, Update throws.</summary>
        public event Action<long, string>? Refused;

        public ConnectionState State { get; private set; }

        /// <summary>Why the last connection ended, or could not be made.</summary>
        public ClosedException? Error => link.Error;

        /// <summary>The server's reply to the last login, with such keys as Name, UUID and Node.</summary>
        public Value Welcome { get; private set; }

        public View View { get; } = new();

        /// <summary>The player's own entity, once it is in view.</summary>
        public Entity? Self => View.Entities.TryGetValue(Welcome["Id"].AsLong(), out var self) ? self : null;

        /// <summary>Returns 128 random bits as text, such as a guest's secret.</summary>
        public static string RandomSecret()
        {
            var bits = new byte[16];
            using var source = RandomNumberGenerator.Create();
            source.GetBytes(bits);
            return BitConverter.ToString(bits).Replace("-", "");
        }

        /// <summary>
        /// Applies all that has come, and raises the events. Call it once for each frame that is drawn.
        /// </summary>
        public void Update()
        {
            for (Raise(); link.TryTake(out var frame); Raise())
            {
                try
                {
                    if (frame.IsText) Hear(Value.Parse(Encoding.UTF8.GetString(frame.Bytes)));
                    else See(View.Apply(frame.Bytes, names, frame.Came));
                }
                catch (Exception error) when (IsMalformed(error))
                {
                    link.End(new(ClosedException.Malformed, $"the server's frame cannot be read: {error.Message}"));
                }
            }
            if (leaving && link.State != ConnectionState.Connected) Dispose();
            Raise();
        }

        /// <summary>Sends input that is soon out of date, at most once. The server takes 120 frames a second.</summary>
        /// <returns>Its sequence number, which the view's Applied will reach, or 0 with no connection.</returns>
        public long Input(string name, Value value) =>
            link.Send(Link.Encode(("Type", "Input"), ("Sequence", ++sequence), ("Name", name), ("Value", value)))
                ? sequence
                : 0;

        public long Input<T>(Kind<T> input, T value) => Input(input.Name, input.Write(value));

        /// <summary>Sends input that takes effect exactly once, in order. The task ends once that is durable.</summary>
        public Task Send(string name, Value value) => outbox.Add(("Type", "Send"), ("Name", name), ("Value", value));

        public Task Send<T>(Kind<T> input, T value) => Send(input.Name, input.Write(value));

        /// <summary>Runs a command such as "/whoami", exactly once. Its reply comes to <see cref="Said"/>.</summary>
        public Task Command(string text) => outbox.Add(("Type", "Command"), ("Text", text));

        public Task Chat(string text) => outbox.Add(("Type", "Chat"), ("Text", text));

        /// <summary>Adds a listener for one kind of output, and returns what removes it.</summary>
        public Action On<T>(Kind<T> output, Action<T> listener)
        {
            void Filter(Output any)
            {
                if (any.Name == output.Name) listener(output.Read(any.Value));
            }
            OutputReceived += Filter;
            return () => OutputReceived -= Filter;
        }

        /// <summary>Logs out. With no connection, the server does that after its grace period.</summary>
        public Task Leave()
        {
            leaving = true;
            link.Send(Link.Encode(("Type", "Leave")));
            return ended.Task;
        }

        /// <summary>
        /// Ends the connection at once, and raises the last events. The player stays for the grace period.
        /// </summary>
        public void Dispose()
        {
            link.Dispose();
            Raise();
        }

        internal static bool IsMalformed(Exception error) =>
            error is InvalidDataException or FormatException or InvalidCastException or OverflowException;

        private void Raise()
        {
            outbox.Tend();
            if (State != link.State)
            {
                var state = State = link.State;
                events.Enqueue(() => StateChanged?.Invoke(state));
                if (state == ConnectionState.Closed) events.Enqueue(() => ended.SetResult(true));
            }
            while (events.Count > 0) events.Dequeue()();
        }

        private void See(News news)
        {
            foreach (var entity in news.Exited) events.Enqueue(() => Exited?.Invoke(entity));
            foreach (var entity in news.Entered) events.Enqueue(() => Entered?.Invoke(entity));
            foreach (var at in news.Chunks) events.Enqueue(() => ChunkChanged?.Invoke(at));
            if (news.Changed) events.Enqueue(() => ViewChanged?.Invoke());
            foreach (var output in news.Outputs) events.Enqueue(() => OutputReceived?.Invoke(output));
        }

        private void Hear(Value message)
        {
            switch (message["Type"].AsString())
            {
                case "Welcome":
                    (Welcome, names) = (message, message["Names"].AsList(name => name.AsString()));
                    link.Welcomed();
                    outbox.Reconnected();
                    break;
                case "Done":
                    outbox.Answer(message);
                    break;
                case "Said":
                    events.Enqueue(() => Said?.Invoke(message["Text"].AsString()));
                    break;
                case "Chat":
                    events.Enqueue(() => Chatted?.Invoke(message["From"].AsString(), message["Text"].AsString()));
                    break;
                case "Refused":
                    var (number, reason) = (message["Sequence"].AsLong(), message["Error"].AsString());
                    events.Enqueue(() => (Refused ?? throw new RefusedException(reason))(number, reason));
                    break;
                default:
                    break;
            }
        }
    }
}
