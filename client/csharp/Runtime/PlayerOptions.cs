#nullable enable

using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Worldmesh
{
    /// <summary>Where to play, and as whom.</summary>
    public sealed class PlayerOptions
    {
        /// <summary>Nodes of one cluster, such as "https://a.game.example". They are tried in turn.</summary>
        public IReadOnlyList<string> Servers { get; set; } = Array.Empty<string>();

        /// <summary>Gives a signed token for each connection. With none the player is a guest.</summary>
        public Func<Task<string>>? Token { get; set; }

        /// <summary>A guest's secret, of 16 to 128 bytes: the same secret is the same player.</summary>
        public string Guest { get; set; } = Player.RandomSecret();

        /// <summary>A guest's name.</summary>
        public string? Name { get; set; }

        /// <summary>The admin token, or "" where none is needed. It gives the role admin.</summary>
        public string? Admin { get; set; }

        /// <summary>Where a new player starts.</summary>
        public string? World { get; set; }

        public string? Language { get; set; }

        internal async Task<string> Hello()
        {
            var token = Token == null ? null : await Token().ConfigureAwait(false);
            return Link.Encode(
                ("Type", "Hello"), ("Version", 2), ("Compression", new List<Value> { "deflate" }), ("Token", token),
                ("Guest", Token == null ? Guest : null), ("Name", Name), ("Admin", Admin), ("World", World),
                ("Language", Language));
        }
    }
}
