#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace Worldmesh
{
    /// <summary>The server would not take an input or a request.</summary>
    public sealed class RefusedException : Exception
    {
        internal RefusedException(string reason) : base(reason) { }
    }

    /// <summary>Requests that must take effect once, in order. The oldest is sent, until it is answered.</summary>
    internal sealed class Outbox
    {
        private const int MaxWaiting = 256;
        private const double RetrySeconds = 0.5;

        /// <summary>Half of the time for which the server remembers a key. Later, a repeat might take effect.</summary>
        private static readonly TimeSpan GiveUp = TimeSpan.FromMinutes(5);

        private readonly Queue<(long Id, string Frame, TaskCompletionSource<bool> Done)> waiting = new();
        private readonly Link link;

        /// <summary>Whatever waits for a request is resumed from here, once the outbox is in order again.</summary>
        private readonly Queue<Action> later;

        private long lastId;

        /// <summary>When the oldest was first sent, by the wall clock, which also runs while a device sleeps.</summary>
        private DateTime? firstSent;

        /// <summary>When it is to be sent next. That is never while it is in flight.</summary>
        private double due;

        public Outbox(Link link, Queue<Action> later) => (this.link, this.later) = (link, later);

        public Task Add(params (string, Value)[] members)
        {
            if (link.State == ConnectionState.Closed) return Task.FromException(link.Error!);
            if (waiting.Count >= MaxWaiting) throw new InvalidOperationException($"{MaxWaiting} requests are waiting");
            var frame = Link.Encode(members.Append(("Id", ++lastId)).Append(("Key", Player.RandomSecret())).ToArray());
            var done = new TaskCompletionSource<bool>();
            waiting.Enqueue((lastId, frame, done));
            Tend();
            return done.Task;
        }

        public void Reconnected() => due = 0;

        /// <summary>Sends the oldest request if that is due, and fails them all if the link has ended.</summary>
        public void Tend()
        {
            while (link.State == ConnectionState.Closed && waiting.Count > 0) Finish(link.Error);
            if (waiting.Count == 0 || Clock.Now < due) return;
            if (DateTime.UtcNow - firstSent > GiveUp)
            {
                Finish(new TimeoutException("no answer came: it may or may not have taken effect"));
            }
            else if (link.Send(waiting.Peek().Frame))
            {
                (firstSent, due) = (firstSent ?? DateTime.UtcNow, double.PositiveInfinity);
            }
        }

        public void Answer(Value done)
        {
            if (waiting.Count == 0 || waiting.Peek().Id != done["Id"].AsLong()) return;
            if (done["Retry"].AsBool()) due = Clock.Now + RetrySeconds;
            else Finish(done["Error"].IsNull ? null : new RefusedException(done["Error"].AsString()));
        }

        private void Finish(Exception? error)
        {
            var done = waiting.Dequeue().Done;
            (firstSent, due) = (null, 0);
            later.Enqueue(error == null ? () => done.SetResult(true) : () => done.SetException(error));
        }
    }
}
