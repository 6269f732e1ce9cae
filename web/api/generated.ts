// Generated from the OpenAPI document. Do not edit: run `npm test -- test/e2e/router/api-types -u`.

export type Memory = (
  | {
      type: "identity";
      name: string;
      roles?: string[];
    }
  | {
      type: "fact";
      statement: string;
      subject?: string;
      predicate?: string;
      object?: string;
      asOf?: string;
    }
  | {
      type: "preference";
      topic: string;
      value: string;
      polarity?: "prefer" | "avoid";
      strength?: number;
    }
  | {
      type: "belief";
      statement: string;
      stance?: "believe" | "doubt" | "suspect";
    }
  | {
      type: "event";
      summary: string;
      outcome?: "success" | "failure" | "partial";
      when?: string;
    }
  | {
      type: "goal";
      statement: string;
      status?: "active" | "paused" | "completed" | "abandoned";
      horizon?: string;
      criteria?: string[];
    }
  | {
      type: "constraint";
      statement: string;
      polarity?: "do" | "dont";
      strength?: "soft" | "firm" | "hard";
    }
  | {
      type: "capability";
      subject: string;
      ability: string;
      verified?: boolean;
    }
  | {
      type: "pattern";
      statement: string;
      steps?: string[];
      successes?: number;
    }
) & {
  confidence?: number;
  validFrom?: string;
  validUntil?: string;
  version: number;
  uri: string;
  text: string;
  terms: string[];
  source: {
    author: "user" | "agent" | "write-back" | "consolidation";
    at: string;
    message?: {
      id: string;
      channel: string;
      conversation: string;
      quote: string;
    };
  };
  untrusted: boolean;
} & {
  scope: string;
  importance: number;
  tags: string[];
  frames: {
    verb: string;
    kind: string;
    ref: string;
  }[];
  pinned: boolean;
  tombstoned: boolean;
  id: string;
  current: boolean;
  salience: number;
  accesses: number;
  citations: number;
};
export type MemoryVersion = (
  | {
      type: "identity";
      name: string;
      roles?: string[];
    }
  | {
      type: "fact";
      statement: string;
      subject?: string;
      predicate?: string;
      object?: string;
      asOf?: string;
    }
  | {
      type: "preference";
      topic: string;
      value: string;
      polarity?: "prefer" | "avoid";
      strength?: number;
    }
  | {
      type: "belief";
      statement: string;
      stance?: "believe" | "doubt" | "suspect";
    }
  | {
      type: "event";
      summary: string;
      outcome?: "success" | "failure" | "partial";
      when?: string;
    }
  | {
      type: "goal";
      statement: string;
      status?: "active" | "paused" | "completed" | "abandoned";
      horizon?: string;
      criteria?: string[];
    }
  | {
      type: "constraint";
      statement: string;
      polarity?: "do" | "dont";
      strength?: "soft" | "firm" | "hard";
    }
  | {
      type: "capability";
      subject: string;
      ability: string;
      verified?: boolean;
    }
  | {
      type: "pattern";
      statement: string;
      steps?: string[];
      successes?: number;
    }
) & {
  confidence?: number;
  validFrom?: string;
  validUntil?: string;
  version: number;
  uri: string;
  text: string;
  terms: string[];
  source: {
    author: "user" | "agent" | "write-back" | "consolidation";
    at: string;
    message?: {
      id: string;
      channel: string;
      conversation: string;
      quote: string;
    };
  };
  untrusted: boolean;
};

export type Routes = {
  "GET /.well-known/oauth-authorization-server": {
    request: {};
    response: unknown;
  };
  "GET /.well-known/oauth-protected-resource": {
    request: {};
    response: unknown;
  };
  "GET /.well-known/oauth-protected-resource/mcp": {
    request: {};
    response: unknown;
  };
  "DELETE /api/account": {
    request: {};
    response: {
      deleted: true;
    };
  };
  "GET /api/agents": {
    request: {};
    response: {
      agents: {
        name: string;
        displayName: string;
        role?: string;
        members?: string[];
        matrix?: string;
      }[];
      frontDoor?: string;
    };
  };
  "GET /api/approvals": {
    request: {
      query?: {
        settled?: string;
      };
    };
    response: {
      approvals: {
        id: string;
        state: "pending" | "approved" | "denied" | "expired";
        tool: string;
        arguments: string;
        hash: string;
        destination: string;
        grantable: boolean;
        reason: string;
        channel: string;
        conversation: string;
        job?: string;
        run: string;
        resumedIn: string | null;
        expiresAt: string;
      }[];
    };
  };
  "POST /api/approvals": {
    request: {
      body: {
        decisions: {
          decision: "once" | "always" | "deny";
          hash?: string;
          id: string;
        }[];
      };
    };
    response: {
      approvals: {
        id: string;
        state: "pending" | "approved" | "denied" | "expired";
        tool: string;
        arguments: string;
        hash: string;
        destination: string;
        grantable: boolean;
        reason: string;
        channel: string;
        conversation: string;
        job?: string;
        run: string;
        resumedIn: string | null;
        expiresAt: string;
      }[];
    };
  };
  "POST /api/approvals/{id}": {
    request: {
      params: {
        id: string;
      };
      body: {
        decision: "once" | "always" | "deny";
        hash?: string;
      };
    };
    response: {
      id: string;
      state: "pending" | "approved" | "denied" | "expired";
      tool: string;
      arguments: string;
      hash: string;
      destination: string;
      grantable: boolean;
      reason: string;
      channel: string;
      conversation: string;
      job?: string;
      run: string;
      resumedIn: string | null;
      expiresAt: string;
    };
  };
  "GET /api/auth/callback/{id}": {
    request: {
      params: {
        id: "github" | "google" | "oidc";
      };
      query?: {
        code?: string;
        state?: string;
        iss?: string;
        error?: string;
      };
    };
    response: unknown;
  };
  "GET /api/auth/operator-token": {
    request: {};
    response: {
      token: string;
      expiresIn: number;
    };
  };
  "GET /api/auth/options": {
    request: {};
    response: {
      signup: "open" | "invite";
      mail: boolean;
      providers: {
        id: "github" | "google" | "oidc";
        name: string;
      }[];
    };
  };
  "GET /api/auth/passkeys": {
    request: {};
    response: {
      passkeys: {
        id: string;
        name: string;
        createdAt: string;
      }[];
    };
  };
  "POST /api/auth/passkeys": {
    request: {
      body: {
        response: {
          id: string;
          response: {
            clientDataJSON: string;
            [k: string]: unknown;
          };
          [k: string]: unknown;
        };
        name?: string;
      };
    };
    response: {
      [k: string]: never;
    };
  };
  "POST /api/auth/passkeys/options": {
    request: {};
    response: {
      challenge: string;
      [k: string]: unknown;
    };
  };
  "DELETE /api/auth/passkeys/{id}": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      [k: string]: never;
    };
  };
  "PUT /api/auth/password": {
    request: {
      body: {
        currentPassword: string;
        newPassword: string;
      };
    };
    response: {
      [k: string]: never;
    };
  };
  "GET /api/auth/providers": {
    request: {};
    response: {
      password: boolean;
      connected: string[];
    };
  };
  "DELETE /api/auth/providers/{id}": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      [k: string]: never;
    };
  };
  "POST /api/auth/providers/{id}": {
    request: {
      params: {
        id: "github" | "google" | "oidc";
      };
    };
    response: {
      url: string;
    };
  };
  "POST /api/auth/reset": {
    request: {
      body: {
        code: string;
        password: string;
      };
    };
    response: {
      email: string;
    };
  };
  "POST /api/auth/reset/request": {
    request: {
      body: {
        email: string;
      };
    };
    response: {
      [k: string]: never;
    };
  };
  "DELETE /api/auth/sessions": {
    request: {};
    response: {
      ended: number;
    };
  };
  "GET /api/auth/sessions": {
    request: {};
    response: {
      sessions: {
        id: string;
        current: boolean;
        createdAt: string;
        expiresAt: string;
        address: string;
        userAgent: string;
      }[];
    };
  };
  "DELETE /api/auth/sessions/{id}": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      ended: number;
    };
  };
  "POST /api/auth/sign-in/email": {
    request: {
      body: {
        email: string;
        password: string;
      };
    };
    response: {
      [k: string]: never;
    };
  };
  "POST /api/auth/sign-in/passkey": {
    request: {
      body: {
        response: {
          id: string;
          response: {
            clientDataJSON: string;
            [k: string]: unknown;
          };
          [k: string]: unknown;
        };
      };
    };
    response: {
      [k: string]: never;
    };
  };
  "POST /api/auth/sign-in/passkey/options": {
    request: {};
    response: {
      challenge: string;
      [k: string]: unknown;
    };
  };
  "POST /api/auth/sign-in/provider/{id}": {
    request: {
      params: {
        id: "github" | "google" | "oidc";
      };
      body: {
        invitation?: string;
      };
    };
    response: {
      url: string;
    };
  };
  "POST /api/auth/sign-out": {
    request: {};
    response: {
      [k: string]: never;
    };
  };
  "POST /api/auth/sign-up/email": {
    request: {
      body: {
        name?: string;
        email: string;
        password: string;
        invitation?: string;
      };
    };
    response: {
      verify: boolean;
    };
  };
  "GET /api/auth/token": {
    request: {};
    response: {
      token: string;
      expiresIn: number;
      user: {
        account: string;
        name: string;
        email: string;
        operator: boolean;
      };
    };
  };
  "POST /api/auth/verify": {
    request: {
      body: {
        code: string;
      };
    };
    response: {
      email: string;
    };
  };
  "GET /api/automatrix": {
    request: {};
    response: {
      state: "off" | "paused" | "on";
      runsLeft: number;
      queue: {
        id: string;
        task: string;
        value: number;
        status: "queued" | "running" | "done" | "failed" | "dismissed" | "expired";
        at: string;
      }[];
      earlier: {
        id: string;
        task: string;
        value: number;
        status: "queued" | "running" | "done" | "failed" | "dismissed" | "expired";
        at: string;
      }[];
      runs: {
        status:
          | "queued"
          | "running"
          | "quiet"
          | "skipped"
          | "completed"
          | "incomplete"
          | "waiting"
          | "stopped"
          | "failed";
        due: string;
        at: string;
        late: boolean;
        reason?: string;
        notes?: string[];
      }[];
    };
  };
  "DELETE /api/automatrix/queue": {
    request: {};
    response: {
      state: "off" | "paused" | "on";
      runsLeft: number;
      queue: {
        id: string;
        task: string;
        value: number;
        status: "queued" | "running" | "done" | "failed" | "dismissed" | "expired";
        at: string;
      }[];
      earlier: {
        id: string;
        task: string;
        value: number;
        status: "queued" | "running" | "done" | "failed" | "dismissed" | "expired";
        at: string;
      }[];
      runs: {
        status:
          | "queued"
          | "running"
          | "quiet"
          | "skipped"
          | "completed"
          | "incomplete"
          | "waiting"
          | "stopped"
          | "failed";
        due: string;
        at: string;
        late: boolean;
        reason?: string;
        notes?: string[];
      }[];
    };
  };
  "POST /api/automatrix/queue": {
    request: {
      body: {
        task: string;
        value?: number;
      };
    };
    response: {
      id: string;
      task: string;
      value: number;
      status: "queued" | "running" | "done" | "failed" | "dismissed" | "expired";
      at: string;
    };
  };
  "DELETE /api/automatrix/queue/{id}": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      state: "off" | "paused" | "on";
      runsLeft: number;
      queue: {
        id: string;
        task: string;
        value: number;
        status: "queued" | "running" | "done" | "failed" | "dismissed" | "expired";
        at: string;
      }[];
      earlier: {
        id: string;
        task: string;
        value: number;
        status: "queued" | "running" | "done" | "failed" | "dismissed" | "expired";
        at: string;
      }[];
      runs: {
        status:
          | "queued"
          | "running"
          | "quiet"
          | "skipped"
          | "completed"
          | "incomplete"
          | "waiting"
          | "stopped"
          | "failed";
        due: string;
        at: string;
        late: boolean;
        reason?: string;
        notes?: string[];
      }[];
    };
  };
  "POST /api/automatrix/resume": {
    request: {};
    response: {
      state: "off" | "paused" | "on";
      runsLeft: number;
      queue: {
        id: string;
        task: string;
        value: number;
        status: "queued" | "running" | "done" | "failed" | "dismissed" | "expired";
        at: string;
      }[];
      earlier: {
        id: string;
        task: string;
        value: number;
        status: "queued" | "running" | "done" | "failed" | "dismissed" | "expired";
        at: string;
      }[];
      runs: {
        status:
          | "queued"
          | "running"
          | "quiet"
          | "skipped"
          | "completed"
          | "incomplete"
          | "waiting"
          | "stopped"
          | "failed";
        due: string;
        at: string;
        late: boolean;
        reason?: string;
        notes?: string[];
      }[];
    };
  };
  "POST /api/automatrix/run": {
    request: {};
    response: {
      state: "off" | "paused" | "on";
      runsLeft: number;
      queue: {
        id: string;
        task: string;
        value: number;
        status: "queued" | "running" | "done" | "failed" | "dismissed" | "expired";
        at: string;
      }[];
      earlier: {
        id: string;
        task: string;
        value: number;
        status: "queued" | "running" | "done" | "failed" | "dismissed" | "expired";
        at: string;
      }[];
      runs: {
        status:
          | "queued"
          | "running"
          | "quiet"
          | "skipped"
          | "completed"
          | "incomplete"
          | "waiting"
          | "stopped"
          | "failed";
        due: string;
        at: string;
        late: boolean;
        reason?: string;
        notes?: string[];
      }[];
    };
  };
  "GET /api/changes": {
    request: {};
    response: {
      changes: {
        id: string;
        run: string;
        kind: string;
        ref: string;
        text: string;
        undone: boolean;
        at: string;
      }[];
    };
  };
  "POST /api/changes/{id}/undo": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      id: string;
      run: string;
      kind: string;
      ref: string;
      text: string;
      undone: boolean;
      at: string;
    };
  };
  "POST /api/chat": {
    request: {
      body: {
        message: string;
        attachments?: string[];
        conversation?: string;
        id?: string;
        timezone?: string;
        agent?: string;
        model?: string | null;
      };
    };
    response: {
      run: string;
      conversation: string;
    };
  };
  "POST /api/chat/stream": {
    request: {
      body: {
        message: string;
        attachments?: string[];
        conversation?: string;
        id?: string;
        timezone?: string;
        agent?: string;
        model?: string | null;
      };
    };
    response: unknown;
  };
  "GET /api/commands": {
    request: {};
    response: {
      commands: {
        name: string;
        usage: string;
        summary: string;
      }[];
    };
  };
  "GET /api/computers": {
    request: {};
    response: {
      computers: {
        name: string;
        connected: boolean;
        servers: string[];
      }[];
    };
  };
  "GET /api/computers/connect": {
    request: {};
    response: unknown;
  };
  "DELETE /api/computers/{name}": {
    request: {
      params: {
        name: string;
      };
    };
    response: {
      name: string;
    };
  };
  "GET /api/config": {
    request: {
      headers?: {
        accept?: string;
      };
    };
    response: unknown;
  };
  "PATCH /api/config": {
    request: {
      query?: {
        dry_run?: string;
      };
      headers?: {
        accept?: string;
        "if-match"?: string;
      };
      body: Blob;
    };
    response: unknown;
  };
  "PUT /api/config": {
    request: {
      query?: {
        dry_run?: string;
      };
      headers?: {
        accept?: string;
        "if-match"?: string;
      };
      body: Blob;
    };
    response: unknown;
  };
  "GET /api/config/schema": {
    request: {};
    response: {
      [k: string]: unknown;
    };
  };
  "GET /api/config/versions": {
    request: {};
    response: {
      versions: {
        version: number;
        at: string;
        author: string;
        changed: string[];
      }[];
    };
  };
  "GET /api/config/versions/{version}": {
    request: {
      params: {
        version: number;
      };
      headers?: {
        accept?: string;
      };
    };
    response: unknown;
  };
  "POST /api/config/versions/{version}/restore": {
    request: {
      params: {
        version: number;
      };
      query?: {
        dry_run?: string;
      };
      headers?: {
        accept?: string;
        "if-match"?: string;
      };
    };
    response: unknown;
  };
  "GET /api/conversations": {
    request: {
      query?: {
        before?: string;
        limit?: number;
      };
    };
    response: {
      conversations: {
        name: string;
        title: string;
        at: string;
      }[];
      next?: string;
    };
  };
  "POST /api/conversations/import": {
    request: {
      body: {
        conversations: {
          name: string;
          title?: string | null;
          messages: {
            id: string | number;
            role: "user" | "assistant";
            speaker?: string | null;
            text: string;
            at: string;
          }[];
        }[];
      };
    };
    response: {
      conversations: number;
      added: number;
      known: number;
      empty: number;
      excluded?: number;
    };
  };
  "POST /api/conversations/import/file": {
    request: {
      body: Blob;
    };
    response: {
      conversations: number;
      added: number;
      known: number;
      empty: number;
      excluded?: number;
    };
  };
  "GET /api/conversations/search": {
    request: {
      query: {
        q: string;
      };
    };
    response: {
      conversations: {
        name: string;
        title: string;
        at: string;
        message?: {
          id: string;
          snippet: string;
        };
      }[];
    };
  };
  "DELETE /api/conversations/{name}": {
    request: {
      params: {
        name: string;
      };
      query?: {
        preview?: string;
        keepMemories?: string;
      };
    };
    response: {
      messages: number;
      memories: string[];
      files: number;
      tasks: number;
      items: {
        kind: string;
        id: string;
        text: string;
      }[];
    };
  };
  "PATCH /api/conversations/{name}": {
    request: {
      params: {
        name: string;
      };
      body: {
        title?: string;
        agent?: string;
        model?: string | null;
      };
    };
    response: {
      name: string;
      title: string;
    };
  };
  "GET /api/conversations/{name}/messages": {
    request: {
      params: {
        name: string;
      };
      query?: {
        before?: string;
        limit?: number;
      };
    };
    response: {
      messages: {
        id: string;
        role: "user" | "assistant" | "trigger" | "command" | "notice";
        speaker?: string;
        text: string;
        attachments?: string[];
        choices?: {
          label: string;
          command: string;
        }[];
        at: string;
        run: string | null;
        job?: string;
        memories?: string[];
      }[];
      open: string[];
      agent?: string;
      model?: string;
      next?: string;
    };
  };
  "GET /api/destinations": {
    request: {};
    response: {
      destinations: {
        id: string;
        place: string;
      }[];
    };
  };
  "GET /api/diagnosis": {
    request: {};
    response: {
      faults: string[];
    };
  };
  "GET /api/edges": {
    request: {
      query?: {
        memories?: number;
      };
    };
    response: {
      memories: Memory[];
      edges: {
        from: string;
        type:
          | "derived_from"
          | "supersedes"
          | "references"
          | "contradicts"
          | "corroborates"
          | "consents_to"
          | "dispatched_to"
          | "attested_by"
          | "cited_in"
          | "tombstones"
          | "part_of"
          | "instance_of"
          | "caused_by"
          | "observed_by";
        to: string;
      }[];
    };
  };
  "POST /api/edges": {
    request: {
      body: {
        from: string;
        type:
          | "derived_from"
          | "supersedes"
          | "references"
          | "contradicts"
          | "corroborates"
          | "consents_to"
          | "dispatched_to"
          | "attested_by"
          | "cited_in"
          | "tombstones"
          | "part_of"
          | "instance_of"
          | "caused_by"
          | "observed_by";
        to: string;
      };
    };
    response: {
      from: string;
      type:
        | "derived_from"
        | "supersedes"
        | "references"
        | "contradicts"
        | "corroborates"
        | "consents_to"
        | "dispatched_to"
        | "attested_by"
        | "cited_in"
        | "tombstones"
        | "part_of"
        | "instance_of"
        | "caused_by"
        | "observed_by";
      to: string;
    };
  };
  "DELETE /api/edges/{from}/{type}/{to}": {
    request: {
      params: {
        from: string;
        type:
          | "derived_from"
          | "supersedes"
          | "references"
          | "contradicts"
          | "corroborates"
          | "consents_to"
          | "dispatched_to"
          | "attested_by"
          | "cited_in"
          | "tombstones"
          | "part_of"
          | "instance_of"
          | "caused_by"
          | "observed_by";
        to: string;
      };
    };
    response: {
      from: string;
      type:
        | "derived_from"
        | "supersedes"
        | "references"
        | "contradicts"
        | "corroborates"
        | "consents_to"
        | "dispatched_to"
        | "attested_by"
        | "cited_in"
        | "tombstones"
        | "part_of"
        | "instance_of"
        | "caused_by"
        | "observed_by";
      to: string;
    };
  };
  "GET /api/embeddings": {
    request: {};
    response: {
      model: string | null;
      pending: number;
      refused: number;
    };
  };
  "GET /api/events": {
    request: {
      query: {
        run: string;
      };
      headers?: {
        "last-event-id"?: string;
      };
    };
    response: unknown;
  };
  "GET /api/export": {
    request: {};
    response: unknown;
  };
  "DELETE /api/files": {
    request: {
      query: {
        path: string;
      };
    };
    response: {
      path: string;
    };
  };
  "GET /api/files": {
    request: {
      query?: {
        folder?: string;
      };
    };
    response: {
      files: {
        path: string;
        type: string;
        size: number;
        untrusted: boolean;
        unreadable?: string;
        at: string;
      }[];
      used: {
        bytes: number;
        files: number;
      };
      quota: {
        bytes: number;
        files: number;
      };
    };
  };
  "PUT /api/files": {
    request: {
      query: {
        path: string;
      };
      headers?: {
        "if-match"?: string;
        "if-none-match"?: "*";
      };
      body: Blob;
    };
    response: {
      path: string;
      type: string;
      size: number;
      untrusted: boolean;
      unreadable?: string;
      at: string;
      previous?: string;
    };
  };
  "GET /api/files/content": {
    request: {
      query: {
        path: string;
      };
    };
    response: unknown;
  };
  "POST /api/forget": {
    request: {
      body: {
        id?: string;
        text?: string;
        within?: boolean;
        preview?: boolean;
      };
    };
    response: {
      erased: number;
      preview: boolean;
      items: {
        kind: string;
        id: string;
        text: string;
      }[];
      inside?: {
        count: number;
        items: {
          kind: string;
          id: string;
          text: string;
        }[];
      };
      kept?: string[];
      unsearched?: string[];
    };
  };
  "GET /api/grants": {
    request: {};
    response: {
      grants: {
        id: string;
        tool: string;
        destination: string;
        job: string;
      }[];
    };
  };
  "DELETE /api/grants/{id}": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      id: string;
    };
  };
  "GET /api/heartbeat": {
    request: {};
    response: {
      state: "off" | "paused" | "empty" | "on";
      runs: {
        status:
          | "queued"
          | "running"
          | "quiet"
          | "skipped"
          | "completed"
          | "incomplete"
          | "waiting"
          | "stopped"
          | "failed";
        due: string;
        at: string;
        late: boolean;
        reason?: string;
        notes?: string[];
      }[];
    };
  };
  "POST /api/heartbeat/resume": {
    request: {};
    response: {
      state: "off" | "paused" | "empty" | "on";
      runs: {
        status:
          | "queued"
          | "running"
          | "quiet"
          | "skipped"
          | "completed"
          | "incomplete"
          | "waiting"
          | "stopped"
          | "failed";
        due: string;
        at: string;
        late: boolean;
        reason?: string;
        notes?: string[];
      }[];
    };
  };
  "POST /api/heartbeat/run": {
    request: {};
    response: {
      state: "off" | "paused" | "empty" | "on";
      runs: {
        status:
          | "queued"
          | "running"
          | "quiet"
          | "skipped"
          | "completed"
          | "incomplete"
          | "waiting"
          | "stopped"
          | "failed";
        due: string;
        at: string;
        late: boolean;
        reason?: string;
        notes?: string[];
      }[];
    };
  };
  "POST /api/hooks/{token}": {
    request: {
      params: {
        token: string;
      };
      body: unknown;
    };
    response: unknown;
  };
  "POST /api/import": {
    request: {
      body: Blob;
    };
    response: {
      root: string;
      entries: number;
      warnings: string[];
    };
  };
  "GET /api/journal/entries": {
    request: {
      query?: {
        after?: number;
        limit?: number;
      };
    };
    response: {
      entries: {
        seq: number;
        kind:
          "write" | "head" | "link" | "unlink" | "erase" | "attest" | "checkpoint" | "violation" | "envelope";
        subject: string;
        at: string;
        commitment: string;
        payload: {
          salt: string;
          body: string;
        } | null;
      }[];
    };
  };
  "POST /api/journal/proofs": {
    request: {
      body: {
        memories?: string[];
        edges?: {
          from: string;
          type: string;
          to: string;
        }[];
        entries?: number[];
      };
    };
    response: {
      manifest: Manifest;
    };
  };
  "POST /api/journal/rebuild": {
    request: {};
    response: Manifest;
  };
  "GET /api/journal/root": {
    request: {};
    response: Manifest;
  };
  "GET /api/journal/snapshots": {
    request: {};
    response: {
      snapshots: {
        root: string;
        entries: number;
        journal: string;
        memories: string;
        edges: string;
        at: string;
      }[];
    };
  };
  "POST /api/journal/snapshots": {
    request: {};
    response: {
      root: string;
      entries: number;
      journal: string;
      memories: string;
      edges: string;
      at: string;
    };
  };
  "POST /api/journal/verify": {
    request: {};
    response: {
      ok: boolean;
      entry?: number;
      reason?: string;
    };
  };
  "GET /api/keys": {
    request: {};
    response: {
      keys: ApiKey[];
    };
  };
  "POST /api/keys": {
    request: {
      body: {
        name: string;
        scopes?: (
          | "all"
          | "chat"
          | "memory"
          | "memory:read"
          | "files"
          | "files:read"
          | "config"
          | "config:read"
          | "threads"
          | "mcp"
          | "mcp:read"
          | "connect"
        )[];
        expiresAt?: string | null;
      };
    };
    response: {
      id: string;
      name: string;
      hint: string;
      scopes: (
        | "all"
        | "chat"
        | "memory"
        | "memory:read"
        | "files"
        | "files:read"
        | "config"
        | "config:read"
        | "threads"
        | "mcp"
        | "mcp:read"
        | "connect"
      )[];
      createdAt: string;
      expiresAt: string | null;
      usedAt: string | null;
      key: string;
    };
  };
  "DELETE /api/keys/{id}": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      id: string;
    };
  };
  "GET /api/knowledge": {
    request: {};
    response: {
      knowledge_bases: {
        name: string;
        folder: string;
        indexed: number;
        pending: number;
        passages: number;
        failed: {
          path: string;
          cause: string;
        }[];
      }[];
    };
  };
  "GET /api/knowledge/search": {
    request: {
      query: {
        q: string;
        base?: string;
        limit?: number;
      };
    };
    response: {
      hits: {
        base: string;
        path: string;
        citation: string;
        heading: string;
        text: string;
      }[];
      pending: number;
    };
  };
  "GET /api/links": {
    request: {};
    response: {
      links: {
        id: string;
        channel: string;
        subject: string;
        status: "moving" | "linked";
        at: string;
      }[];
    };
  };
  "POST /api/links/code": {
    request: {};
    response: {
      code: string;
      expiresAt: string;
      deepLinks: {
        channel: string;
        url: string;
      }[];
    };
  };
  "DELETE /api/links/{id}": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      id: string;
    };
  };
  "GET /api/mcp/callback/{name}": {
    request: {
      params: {
        name: string;
      };
      query: {
        state: string;
        code?: string;
        iss?: string;
        error?: string;
      };
    };
    response: unknown;
  };
  "GET /api/mcp/servers": {
    request: {};
    response: {
      servers: {
        name: string;
        url: string;
        computer?: string;
        state: "connecting" | "ready" | "needs_sign_in" | "failing" | "silent";
        error: string | null;
        signedIn: boolean;
        listedAt: string | null;
        tools: {
          description: string;
          inputSchema: {
            [k: string]: unknown;
          };
          effect: "read" | "write" | "external" | "destructive";
          name: string;
          version: string;
          status: "pinned" | "changed" | "new";
          previous: {
            description: string;
            inputSchema: {
              [k: string]: unknown;
            };
            effect: "read" | "write" | "external" | "destructive";
          } | null;
        }[];
        skipped: string[];
      }[];
    };
  };
  "POST /api/mcp/servers/{name}/pins": {
    request: {
      params: {
        name: string;
      };
      body: {
        versions: string[];
      };
    };
    response: {
      name: string;
      url: string;
      computer?: string;
      state: "connecting" | "ready" | "needs_sign_in" | "failing" | "silent";
      error: string | null;
      signedIn: boolean;
      listedAt: string | null;
      tools: {
        description: string;
        inputSchema: {
          [k: string]: unknown;
        };
        effect: "read" | "write" | "external" | "destructive";
        name: string;
        version: string;
        status: "pinned" | "changed" | "new";
        previous: {
          description: string;
          inputSchema: {
            [k: string]: unknown;
          };
          effect: "read" | "write" | "external" | "destructive";
        } | null;
      }[];
      skipped: string[];
    };
  };
  "POST /api/mcp/servers/{name}/refresh": {
    request: {
      params: {
        name: string;
      };
    };
    response: {
      name: string;
      url: string;
      computer?: string;
      state: "connecting" | "ready" | "needs_sign_in" | "failing" | "silent";
      error: string | null;
      signedIn: boolean;
      listedAt: string | null;
      tools: {
        description: string;
        inputSchema: {
          [k: string]: unknown;
        };
        effect: "read" | "write" | "external" | "destructive";
        name: string;
        version: string;
        status: "pinned" | "changed" | "new";
        previous: {
          description: string;
          inputSchema: {
            [k: string]: unknown;
          };
          effect: "read" | "write" | "external" | "destructive";
        } | null;
      }[];
      skipped: string[];
    };
  };
  "DELETE /api/mcp/servers/{name}/sign-in": {
    request: {
      params: {
        name: string;
      };
    };
    response: {
      name: string;
    };
  };
  "POST /api/mcp/servers/{name}/sign-in": {
    request: {
      params: {
        name: string;
      };
    };
    response: {
      url: string;
      expiresAt: string;
    };
  };
  "GET /api/me": {
    request: {};
    response: {
      account: string;
      key?: ApiKey;
    };
  };
  "DELETE /api/me/key": {
    request: {};
    response: {
      id: string;
    };
  };
  "GET /api/memories": {
    request: {
      query?: {
        type?:
          | "identity"
          | "fact"
          | "preference"
          | "belief"
          | "event"
          | "goal"
          | "constraint"
          | "capability"
          | "pattern";
        tag?: string;
        scope?: string;
        verb?: string;
        kind?: string;
        ref?: string;
        since?: string;
        until?: string;
        validAt?: string;
        text?: string;
        outdated?: string;
        pinned?: string;
        form?: "short" | "medium" | "full";
        tokens?: number;
        limit?: number;
        before?: number;
      };
    };
    response: {
      memories: Memory[];
      next?: number;
    };
  };
  "POST /api/memories": {
    request: {
      body:
        | {
            type: "identity";
            name: string;
            roles?: string[];
            confidence?: number;
            validFrom?: string;
            validUntil?: string;
            terms?: string[];
            scope?: string;
            importance?: number;
            tags?: string[];
            frames?: {
              verb: string;
              kind: string;
              ref: string;
            }[];
            pinned?: boolean;
          }
        | {
            type: "fact";
            statement: string;
            subject?: string;
            predicate?: string;
            object?: string;
            asOf?: string;
            confidence?: number;
            validFrom?: string;
            validUntil?: string;
            terms?: string[];
            scope?: string;
            importance?: number;
            tags?: string[];
            frames?: {
              verb: string;
              kind: string;
              ref: string;
            }[];
            pinned?: boolean;
          }
        | {
            type: "preference";
            topic: string;
            value: string;
            polarity?: "prefer" | "avoid";
            strength?: number;
            confidence?: number;
            validFrom?: string;
            validUntil?: string;
            terms?: string[];
            scope?: string;
            importance?: number;
            tags?: string[];
            frames?: {
              verb: string;
              kind: string;
              ref: string;
            }[];
            pinned?: boolean;
          }
        | {
            type: "belief";
            statement: string;
            stance?: "believe" | "doubt" | "suspect";
            confidence?: number;
            validFrom?: string;
            validUntil?: string;
            terms?: string[];
            scope?: string;
            importance?: number;
            tags?: string[];
            frames?: {
              verb: string;
              kind: string;
              ref: string;
            }[];
            pinned?: boolean;
          }
        | {
            type: "event";
            summary: string;
            outcome?: "success" | "failure" | "partial";
            when?: string;
            confidence?: number;
            validFrom?: string;
            validUntil?: string;
            terms?: string[];
            scope?: string;
            importance?: number;
            tags?: string[];
            frames?: {
              verb: string;
              kind: string;
              ref: string;
            }[];
            pinned?: boolean;
          }
        | {
            type: "goal";
            statement: string;
            status?: "active" | "paused" | "completed" | "abandoned";
            horizon?: string;
            criteria?: string[];
            confidence?: number;
            validFrom?: string;
            validUntil?: string;
            terms?: string[];
            scope?: string;
            importance?: number;
            tags?: string[];
            frames?: {
              verb: string;
              kind: string;
              ref: string;
            }[];
            pinned?: boolean;
          }
        | {
            type: "constraint";
            statement: string;
            polarity?: "do" | "dont";
            strength?: "soft" | "firm" | "hard";
            confidence?: number;
            validFrom?: string;
            validUntil?: string;
            terms?: string[];
            scope?: string;
            importance?: number;
            tags?: string[];
            frames?: {
              verb: string;
              kind: string;
              ref: string;
            }[];
            pinned?: boolean;
          }
        | {
            type: "capability";
            subject: string;
            ability: string;
            verified?: boolean;
            confidence?: number;
            validFrom?: string;
            validUntil?: string;
            terms?: string[];
            scope?: string;
            importance?: number;
            tags?: string[];
            frames?: {
              verb: string;
              kind: string;
              ref: string;
            }[];
            pinned?: boolean;
          }
        | {
            type: "pattern";
            statement: string;
            steps?: string[];
            successes?: number;
            confidence?: number;
            validFrom?: string;
            validUntil?: string;
            terms?: string[];
            scope?: string;
            importance?: number;
            tags?: string[];
            frames?: {
              verb: string;
              kind: string;
              ref: string;
            }[];
            pinned?: boolean;
          };
    };
    response: {
      id: string;
    };
  };
  "POST /api/memories/consolidate": {
    request: {
      body: {
        olderThanDays?: number;
      };
    };
    response: {
      groups: number;
    };
  };
  "GET /api/memories/profile": {
    request: {};
    response: {
      memories: Memory[];
      whole: boolean;
    };
  };
  "POST /api/memories/write-back": {
    request: {};
    response: {
      waiting: number;
    };
  };
  "DELETE /api/memories/{id}": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      erased: number;
      preview: boolean;
      items: {
        kind: string;
        id: string;
        text: string;
      }[];
      inside?: {
        count: number;
        items: {
          kind: string;
          id: string;
          text: string;
        }[];
      };
      kept?: string[];
      unsearched?: string[];
    };
  };
  "GET /api/memories/{id}": {
    request: {
      params: {
        id: string;
      };
    };
    response: (
      | {
          type: "identity";
          name: string;
          roles?: string[];
        }
      | {
          type: "fact";
          statement: string;
          subject?: string;
          predicate?: string;
          object?: string;
          asOf?: string;
        }
      | {
          type: "preference";
          topic: string;
          value: string;
          polarity?: "prefer" | "avoid";
          strength?: number;
        }
      | {
          type: "belief";
          statement: string;
          stance?: "believe" | "doubt" | "suspect";
        }
      | {
          type: "event";
          summary: string;
          outcome?: "success" | "failure" | "partial";
          when?: string;
        }
      | {
          type: "goal";
          statement: string;
          status?: "active" | "paused" | "completed" | "abandoned";
          horizon?: string;
          criteria?: string[];
        }
      | {
          type: "constraint";
          statement: string;
          polarity?: "do" | "dont";
          strength?: "soft" | "firm" | "hard";
        }
      | {
          type: "capability";
          subject: string;
          ability: string;
          verified?: boolean;
        }
      | {
          type: "pattern";
          statement: string;
          steps?: string[];
          successes?: number;
        }
    ) & {
      confidence?: number;
      validFrom?: string;
      validUntil?: string;
      version: number;
      uri: string;
      text: string;
      terms: string[];
      source: {
        author: "user" | "agent" | "write-back" | "consolidation";
        at: string;
        message?: {
          id: string;
          channel: string;
          conversation: string;
          quote: string;
        };
      };
      untrusted: boolean;
    } & {
      scope: string;
      importance: number;
      tags: string[];
      frames: {
        verb: string;
        kind: string;
        ref: string;
      }[];
      pinned: boolean;
      tombstoned: boolean;
      id: string;
      current: boolean;
      salience: number;
      accesses: number;
      citations: number;
    } & {
      versions: MemoryVersion[];
      edges: {
        from: string;
        type:
          | "derived_from"
          | "supersedes"
          | "references"
          | "contradicts"
          | "corroborates"
          | "consents_to"
          | "dispatched_to"
          | "attested_by"
          | "cited_in"
          | "tombstones"
          | "part_of"
          | "instance_of"
          | "caused_by"
          | "observed_by";
        to: string;
      }[];
    };
  };
  "PATCH /api/memories/{id}": {
    request: {
      params: {
        id: string;
      };
      body: {
        scope?: string;
        importance?: number;
        tags?: string[];
        frames?: {
          verb: string;
          kind: string;
          ref: string;
        }[];
        pinned?: boolean;
        tombstoned?: boolean;
      };
    };
    response: Memory;
  };
  "PUT /api/memories/{id}": {
    request: {
      params: {
        id: string;
      };
      body:
        | {
            type: "identity";
            name: string;
            roles?: string[];
            confidence?: number;
            validFrom?: string;
            validUntil?: string;
            terms?: string[];
          }
        | {
            type: "fact";
            statement: string;
            subject?: string;
            predicate?: string;
            object?: string;
            asOf?: string;
            confidence?: number;
            validFrom?: string;
            validUntil?: string;
            terms?: string[];
          }
        | {
            type: "preference";
            topic: string;
            value: string;
            polarity?: "prefer" | "avoid";
            strength?: number;
            confidence?: number;
            validFrom?: string;
            validUntil?: string;
            terms?: string[];
          }
        | {
            type: "belief";
            statement: string;
            stance?: "believe" | "doubt" | "suspect";
            confidence?: number;
            validFrom?: string;
            validUntil?: string;
            terms?: string[];
          }
        | {
            type: "event";
            summary: string;
            outcome?: "success" | "failure" | "partial";
            when?: string;
            confidence?: number;
            validFrom?: string;
            validUntil?: string;
            terms?: string[];
          }
        | {
            type: "goal";
            statement: string;
            status?: "active" | "paused" | "completed" | "abandoned";
            horizon?: string;
            criteria?: string[];
            confidence?: number;
            validFrom?: string;
            validUntil?: string;
            terms?: string[];
          }
        | {
            type: "constraint";
            statement: string;
            polarity?: "do" | "dont";
            strength?: "soft" | "firm" | "hard";
            confidence?: number;
            validFrom?: string;
            validUntil?: string;
            terms?: string[];
          }
        | {
            type: "capability";
            subject: string;
            ability: string;
            verified?: boolean;
            confidence?: number;
            validFrom?: string;
            validUntil?: string;
            terms?: string[];
          }
        | {
            type: "pattern";
            statement: string;
            steps?: string[];
            successes?: number;
            confidence?: number;
            validFrom?: string;
            validUntil?: string;
            terms?: string[];
          };
    };
    response: Memory;
  };
  "GET /api/memories/{id}/graph": {
    request: {
      params: {
        id: string;
      };
      query?: {
        hops?: number;
        direction?: "out" | "in" | "both";
        type?:
          | "derived_from"
          | "supersedes"
          | "references"
          | "contradicts"
          | "corroborates"
          | "consents_to"
          | "dispatched_to"
          | "attested_by"
          | "cited_in"
          | "tombstones"
          | "part_of"
          | "instance_of"
          | "caused_by"
          | "observed_by"
          | (
              | "derived_from"
              | "supersedes"
              | "references"
              | "contradicts"
              | "corroborates"
              | "consents_to"
              | "dispatched_to"
              | "attested_by"
              | "cited_in"
              | "tombstones"
              | "part_of"
              | "instance_of"
              | "caused_by"
              | "observed_by"
            )[];
      };
    };
    response: {
      memories: Memory[];
      edges: {
        from: string;
        type:
          | "derived_from"
          | "supersedes"
          | "references"
          | "contradicts"
          | "corroborates"
          | "consents_to"
          | "dispatched_to"
          | "attested_by"
          | "cited_in"
          | "tombstones"
          | "part_of"
          | "instance_of"
          | "caused_by"
          | "observed_by";
        to: string;
      }[];
    };
  };
  "GET /api/memories/{id}/versions/{version}": {
    request: {
      params: {
        id: string;
        version: number;
      };
    };
    response: MemoryVersion;
  };
  "GET /api/models": {
    request: {};
    response: {
      models: string[];
      voice?: true;
    };
  };
  "GET /api/news": {
    request: {};
    response: unknown;
  };
  "GET /api/oauth/authorize": {
    request: {};
    response: unknown;
  };
  "GET /api/oauth/consent": {
    request: {
      query: {
        response_type: "code";
        client_id: string;
        redirect_uri: string;
        code_challenge: string;
        code_challenge_method: "S256";
        scope?: string;
        state?: string;
        resource?: string;
      };
    };
    response: {
      name: string;
      place: string;
      scope: "mcp" | "mcp:read";
    };
  };
  "POST /api/oauth/consent": {
    request: {
      query: {
        response_type: "code";
        client_id: string;
        redirect_uri: string;
        code_challenge: string;
        code_challenge_method: "S256";
        scope?: string;
        state?: string;
        resource?: string;
      };
      body: {
        scope: "mcp" | "mcp:read" | null;
      };
    };
    response: {
      location: string;
    };
  };
  "POST /api/oauth/register": {
    request: {
      body: {
        client_name?: string | null;
        redirect_uris: string[];
      };
    };
    response: unknown;
  };
  "POST /api/oauth/token": {
    request: {
      body: Blob;
    };
    response: unknown;
  };
  "GET /api/operator/accounts": {
    request: {
      query?: {
        q?: string;
        before?: number;
        limit?: number;
      };
    };
    response: {
      accounts: {
        id: string;
        issuer: string;
        label: string;
        name: string;
        verified: boolean;
        plan: string;
        suspended: boolean;
        operator: boolean;
        createdAt: string;
        lastActive: string | null;
        tokensToday: number;
        costToday: number | null;
        storedBytes: number;
      }[];
      next?: number;
    };
  };
  "GET /api/operator/accounts/{id}": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      id: string;
      issuer: string;
      label: string;
      name: string;
      verified: boolean;
      plan: string;
      suspended: boolean;
      operator: boolean;
      createdAt: string;
      lastActive: string | null;
      tokensToday: number;
      costToday: number | null;
      storedBytes: number;
    };
  };
  "PATCH /api/operator/accounts/{id}": {
    request: {
      params: {
        id: string;
      };
      body: {
        plan?: string;
        suspended?: boolean;
        operator?: boolean;
      };
    };
    response: {
      id: string;
      issuer: string;
      label: string;
      name: string;
      verified: boolean;
      plan: string;
      suspended: boolean;
      operator: boolean;
      createdAt: string;
      lastActive: string | null;
      tokensToday: number;
      costToday: number | null;
      storedBytes: number;
    };
  };
  "POST /api/operator/accounts/{id}/reset": {
    request: {
      params: {
        id: string;
      };
    };
    response:
      | {
          emailed: true;
        }
      | {
          emailed: false;
          url: string;
          expiresAt: string;
        };
  };
  "POST /api/operator/encryption-key/accept": {
    request: {};
    response: {
      [k: string]: never;
    };
  };
  "GET /api/operator/health": {
    request: {};
    response: {
      services: {
        name: string;
        status: "ok" | "failing" | "off";
        detail: string;
        ms: number;
      }[];
    };
  };
  "POST /api/operator/identities": {
    request: {
      body: {
        issuer: string;
        subject: string;
      };
    };
    response: {
      issuer: string;
      subject: string;
      account: string;
    };
  };
  "GET /api/operator/invitations": {
    request: {};
    response: {
      invitations: {
        id: string;
        note: string;
        plan: string;
        operator: boolean;
        expiresAt: string;
      }[];
    };
  };
  "POST /api/operator/invitations": {
    request: {
      body: {
        note?: string;
        plan?: string;
        operator?: boolean;
        days?: number;
      };
    };
    response: {
      id: string;
      note: string;
      plan: string;
      operator: boolean;
      expiresAt: string;
      code: string;
      url: string;
    };
  };
  "DELETE /api/operator/invitations/{id}": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      [k: string]: never;
    };
  };
  "GET /api/operator/parked": {
    request: {};
    response: {
      events: {
        id: number;
        room: string;
        event: string;
        fault: string;
        at: string;
      }[];
    };
  };
  "DELETE /api/operator/parked/{id}": {
    request: {
      params: {
        id: number;
      };
    };
    response: {
      [k: string]: never;
    };
  };
  "GET /api/operator/plans": {
    request: {};
    response: {
      plans: {
        name: string;
        limits: {
          messagesPerMinute: number;
          dailyTokens: number;
          storageMb: number;
          schedules: number;
        };
        own: {
          messagesPerMinute?: number;
          dailyTokens?: number;
          storageMb?: number;
          schedules?: number;
        };
        accounts: number;
      }[];
    };
  };
  "DELETE /api/operator/plans/{name}": {
    request: {
      params: {
        name: string;
      };
    };
    response: {
      [k: string]: never;
    };
  };
  "PUT /api/operator/plans/{name}": {
    request: {
      params: {
        name: string;
      };
      body: {
        messagesPerMinute?: number;
        dailyTokens?: number;
        storageMb?: number;
        schedules?: number;
      };
    };
    response: {
      name: string;
      limits: {
        messagesPerMinute: number;
        dailyTokens: number;
        storageMb: number;
        schedules: number;
      };
      own: {
        messagesPerMinute?: number;
        dailyTokens?: number;
        storageMb?: number;
        schedules?: number;
      };
      accounts: number;
    };
  };
  "POST /api/operator/telegram": {
    request: {};
    response: {
      bot: string;
      webhook: string;
      commands: number;
      hearsMentions: boolean;
    };
  };
  "GET /api/operator/usage": {
    request: {
      query?: {
        days?: number;
        account?: string;
      };
    };
    response: {
      ceiling: number;
      today: number;
      liftsAt: string;
      days: {
        input: number;
        cached: number;
        cacheWritten: number;
        output: number;
        tokens: number;
        calls: number;
        cost: number | null;
        unpriced: number;
        day: string;
        accounts: number;
      }[];
      heaviest: {
        input: number;
        cached: number;
        cacheWritten: number;
        output: number;
        tokens: number;
        calls: number;
        cost: number | null;
        unpriced: number;
        account: string;
        label: string;
      }[];
    };
  };
  "POST /api/operator/warm-up": {
    request: {};
    response: {
      warm: boolean;
    };
  };
  "GET /api/plan-key": {
    request: {};
    response: {
      key: string;
    };
  };
  "GET /api/plan-skills": {
    request: {};
    response: {
      skills: {
        hash: string;
        id: string;
        version: string;
        display: string;
        description: string;
        verbs: string[];
        tools: string[];
        origin: string;
        untrusted: boolean;
        source: string;
      }[];
      failed: {
        path: string;
        cause: string;
      }[];
    };
  };
  "GET /api/plans": {
    request: {};
    response: {
      plans: {
        id: string;
        title: string;
        status:
          | "drafting"
          | "proposed"
          | "clarifying"
          | "accepted"
          | "executing"
          | "completed"
          | "failed"
          | "cancelled"
          | "waiting"
          | "halted";
        state:
          | "drafting"
          | "proposed"
          | "clarifying"
          | "accepted"
          | "executing"
          | "completed"
          | "failed"
          | "cancelled";
        conversation: string;
        at: string;
      }[];
    };
  };
  "POST /api/plans": {
    request: {
      body: {
        request: string;
        skill?: string;
        verb?: string;
        conversation?: string;
      };
    };
    response: {
      id: string;
      title: string;
      status:
        | "drafting"
        | "proposed"
        | "clarifying"
        | "accepted"
        | "executing"
        | "completed"
        | "failed"
        | "cancelled"
        | "waiting"
        | "halted";
      state:
        | "drafting"
        | "proposed"
        | "clarifying"
        | "accepted"
        | "executing"
        | "completed"
        | "failed"
        | "cancelled";
      conversation: string;
      at: string;
      request: string;
      drafting: boolean;
      imported: boolean;
      questions: {
        slot?: string;
        prompt: string;
        options: string[];
        required: boolean;
      }[];
      hash?: string;
      document?: {
        title: string;
        root: string;
        nodes: (
          | {
              id: string;
              kind: "sequential";
              children: string[];
            }
          | {
              id: string;
              kind: "parallel";
              children: string[];
            }
          | {
              id: string;
              kind: "step";
              title: string;
              prompt: string;
            }
          | {
              id: string;
              kind: "tool_call";
              title: string;
              tool: string;
              arguments: {
                [k: string]: unknown;
              };
            }
          | {
              id: string;
              kind: "sub_dispatch";
              title: string;
              task: string;
              tools?: string[];
              scope?: (
                | "identity"
                | "fact"
                | "preference"
                | "belief"
                | "event"
                | "goal"
                | "constraint"
                | "capability"
                | "pattern"
              )[];
              skill?: string | null;
            }
          | {
              id: string;
              kind: "gate";
              title: string;
              question: string;
              expects?: "confirmation" | "text";
              options?: string[];
            }
        )[];
        result?: string | null;
        intent: {
          vocabulary: number;
          prose: string;
          frame: {
            verb: string;
            objects: {
              kind: string;
              ref: string;
            }[];
            constraints: {
              statement: string;
              hard: boolean;
            }[];
            criteria: string[];
            preferences: string[];
          };
          slots: {
            [k: string]: string | number | boolean | (string | number | boolean)[];
          };
          unknowns: {
            slot: string;
            severity: "blocking" | "preferred" | "optional";
            reason: string;
          }[];
          references: {
            memory: string;
            text: string;
            slot?: string;
          }[];
          confidence: number;
          budget: {
            tokens: number;
          } | null;
          deadline: string | null;
          procedure: {
            prompts: {
              system: string;
              user: string;
            }[];
            kind?: "reason" | "code" | "summarize" | "write" | "transform" | "classify" | "hard_reason";
            outputs?: number;
          };
          tools: {
            uri: string;
            name: string;
            schemaHash: string;
          }[];
          subSkills: {
            id: string;
            version: string;
            hash: string;
          }[];
          untrusted: boolean;
          compiledWith: {
            skill: {
              id: string;
              version: string;
              hash: string;
            };
            model: string;
            cortexRoot: string;
          };
        };
        budget: number;
        [k: string]: unknown;
      };
      amended: boolean;
      changes: {
        what: string;
        before?: string;
        after?: string;
      }[];
      progress: {
        node: string;
        state:
          | "pending"
          | "running"
          | "approving"
          | "asking"
          | "stumbled"
          | "held"
          | "done"
          | "skipped"
          | "failed"
          | "stopped";
        attempts: number;
        output: string;
        skippable: boolean;
      }[];
      spent: number;
      note?: string;
      envelopes: {
        plan: string;
        act: "transition" | "amendment" | "acceptance" | "revision";
        from:
          | "drafting"
          | "proposed"
          | "clarifying"
          | "accepted"
          | "executing"
          | "completed"
          | "failed"
          | "cancelled"
          | null;
        to:
          | "drafting"
          | "proposed"
          | "clarifying"
          | "accepted"
          | "executing"
          | "completed"
          | "failed"
          | "cancelled";
        by: "owner" | "agent" | "dormouse";
        hash: string | null;
        previous: string | null;
        at: string;
        key: string;
        signature: string;
      }[];
    };
  };
  "DELETE /api/plans/{id}": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      id: string;
    };
  };
  "GET /api/plans/{id}": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      id: string;
      title: string;
      status:
        | "drafting"
        | "proposed"
        | "clarifying"
        | "accepted"
        | "executing"
        | "completed"
        | "failed"
        | "cancelled"
        | "waiting"
        | "halted";
      state:
        | "drafting"
        | "proposed"
        | "clarifying"
        | "accepted"
        | "executing"
        | "completed"
        | "failed"
        | "cancelled";
      conversation: string;
      at: string;
      request: string;
      drafting: boolean;
      imported: boolean;
      questions: {
        slot?: string;
        prompt: string;
        options: string[];
        required: boolean;
      }[];
      hash?: string;
      document?: {
        title: string;
        root: string;
        nodes: (
          | {
              id: string;
              kind: "sequential";
              children: string[];
            }
          | {
              id: string;
              kind: "parallel";
              children: string[];
            }
          | {
              id: string;
              kind: "step";
              title: string;
              prompt: string;
            }
          | {
              id: string;
              kind: "tool_call";
              title: string;
              tool: string;
              arguments: {
                [k: string]: unknown;
              };
            }
          | {
              id: string;
              kind: "sub_dispatch";
              title: string;
              task: string;
              tools?: string[];
              scope?: (
                | "identity"
                | "fact"
                | "preference"
                | "belief"
                | "event"
                | "goal"
                | "constraint"
                | "capability"
                | "pattern"
              )[];
              skill?: string | null;
            }
          | {
              id: string;
              kind: "gate";
              title: string;
              question: string;
              expects?: "confirmation" | "text";
              options?: string[];
            }
        )[];
        result?: string | null;
        intent: {
          vocabulary: number;
          prose: string;
          frame: {
            verb: string;
            objects: {
              kind: string;
              ref: string;
            }[];
            constraints: {
              statement: string;
              hard: boolean;
            }[];
            criteria: string[];
            preferences: string[];
          };
          slots: {
            [k: string]: string | number | boolean | (string | number | boolean)[];
          };
          unknowns: {
            slot: string;
            severity: "blocking" | "preferred" | "optional";
            reason: string;
          }[];
          references: {
            memory: string;
            text: string;
            slot?: string;
          }[];
          confidence: number;
          budget: {
            tokens: number;
          } | null;
          deadline: string | null;
          procedure: {
            prompts: {
              system: string;
              user: string;
            }[];
            kind?: "reason" | "code" | "summarize" | "write" | "transform" | "classify" | "hard_reason";
            outputs?: number;
          };
          tools: {
            uri: string;
            name: string;
            schemaHash: string;
          }[];
          subSkills: {
            id: string;
            version: string;
            hash: string;
          }[];
          untrusted: boolean;
          compiledWith: {
            skill: {
              id: string;
              version: string;
              hash: string;
            };
            model: string;
            cortexRoot: string;
          };
        };
        budget: number;
        [k: string]: unknown;
      };
      amended: boolean;
      changes: {
        what: string;
        before?: string;
        after?: string;
      }[];
      progress: {
        node: string;
        state:
          | "pending"
          | "running"
          | "approving"
          | "asking"
          | "stumbled"
          | "held"
          | "done"
          | "skipped"
          | "failed"
          | "stopped";
        attempts: number;
        output: string;
        skippable: boolean;
      }[];
      spent: number;
      note?: string;
      envelopes: {
        plan: string;
        act: "transition" | "amendment" | "acceptance" | "revision";
        from:
          | "drafting"
          | "proposed"
          | "clarifying"
          | "accepted"
          | "executing"
          | "completed"
          | "failed"
          | "cancelled"
          | null;
        to:
          | "drafting"
          | "proposed"
          | "clarifying"
          | "accepted"
          | "executing"
          | "completed"
          | "failed"
          | "cancelled";
        by: "owner" | "agent" | "dormouse";
        hash: string | null;
        previous: string | null;
        at: string;
        key: string;
        signature: string;
      }[];
    };
  };
  "POST /api/plans/{id}/accept": {
    request: {
      params: {
        id: string;
      };
      body: {
        hash: string;
      };
    };
    response: {
      id: string;
      title: string;
      status:
        | "drafting"
        | "proposed"
        | "clarifying"
        | "accepted"
        | "executing"
        | "completed"
        | "failed"
        | "cancelled"
        | "waiting"
        | "halted";
      state:
        | "drafting"
        | "proposed"
        | "clarifying"
        | "accepted"
        | "executing"
        | "completed"
        | "failed"
        | "cancelled";
      conversation: string;
      at: string;
      request: string;
      drafting: boolean;
      imported: boolean;
      questions: {
        slot?: string;
        prompt: string;
        options: string[];
        required: boolean;
      }[];
      hash?: string;
      document?: {
        title: string;
        root: string;
        nodes: (
          | {
              id: string;
              kind: "sequential";
              children: string[];
            }
          | {
              id: string;
              kind: "parallel";
              children: string[];
            }
          | {
              id: string;
              kind: "step";
              title: string;
              prompt: string;
            }
          | {
              id: string;
              kind: "tool_call";
              title: string;
              tool: string;
              arguments: {
                [k: string]: unknown;
              };
            }
          | {
              id: string;
              kind: "sub_dispatch";
              title: string;
              task: string;
              tools?: string[];
              scope?: (
                | "identity"
                | "fact"
                | "preference"
                | "belief"
                | "event"
                | "goal"
                | "constraint"
                | "capability"
                | "pattern"
              )[];
              skill?: string | null;
            }
          | {
              id: string;
              kind: "gate";
              title: string;
              question: string;
              expects?: "confirmation" | "text";
              options?: string[];
            }
        )[];
        result?: string | null;
        intent: {
          vocabulary: number;
          prose: string;
          frame: {
            verb: string;
            objects: {
              kind: string;
              ref: string;
            }[];
            constraints: {
              statement: string;
              hard: boolean;
            }[];
            criteria: string[];
            preferences: string[];
          };
          slots: {
            [k: string]: string | number | boolean | (string | number | boolean)[];
          };
          unknowns: {
            slot: string;
            severity: "blocking" | "preferred" | "optional";
            reason: string;
          }[];
          references: {
            memory: string;
            text: string;
            slot?: string;
          }[];
          confidence: number;
          budget: {
            tokens: number;
          } | null;
          deadline: string | null;
          procedure: {
            prompts: {
              system: string;
              user: string;
            }[];
            kind?: "reason" | "code" | "summarize" | "write" | "transform" | "classify" | "hard_reason";
            outputs?: number;
          };
          tools: {
            uri: string;
            name: string;
            schemaHash: string;
          }[];
          subSkills: {
            id: string;
            version: string;
            hash: string;
          }[];
          untrusted: boolean;
          compiledWith: {
            skill: {
              id: string;
              version: string;
              hash: string;
            };
            model: string;
            cortexRoot: string;
          };
        };
        budget: number;
        [k: string]: unknown;
      };
      amended: boolean;
      changes: {
        what: string;
        before?: string;
        after?: string;
      }[];
      progress: {
        node: string;
        state:
          | "pending"
          | "running"
          | "approving"
          | "asking"
          | "stumbled"
          | "held"
          | "done"
          | "skipped"
          | "failed"
          | "stopped";
        attempts: number;
        output: string;
        skippable: boolean;
      }[];
      spent: number;
      note?: string;
      envelopes: {
        plan: string;
        act: "transition" | "amendment" | "acceptance" | "revision";
        from:
          | "drafting"
          | "proposed"
          | "clarifying"
          | "accepted"
          | "executing"
          | "completed"
          | "failed"
          | "cancelled"
          | null;
        to:
          | "drafting"
          | "proposed"
          | "clarifying"
          | "accepted"
          | "executing"
          | "completed"
          | "failed"
          | "cancelled";
        by: "owner" | "agent" | "dormouse";
        hash: string | null;
        previous: string | null;
        at: string;
        key: string;
        signature: string;
      }[];
    };
  };
  "POST /api/plans/{id}/answer": {
    request: {
      params: {
        id: string;
      };
      body: {
        text: string;
        node?: string;
      };
    };
    response: {
      id: string;
      title: string;
      status:
        | "drafting"
        | "proposed"
        | "clarifying"
        | "accepted"
        | "executing"
        | "completed"
        | "failed"
        | "cancelled"
        | "waiting"
        | "halted";
      state:
        | "drafting"
        | "proposed"
        | "clarifying"
        | "accepted"
        | "executing"
        | "completed"
        | "failed"
        | "cancelled";
      conversation: string;
      at: string;
      request: string;
      drafting: boolean;
      imported: boolean;
      questions: {
        slot?: string;
        prompt: string;
        options: string[];
        required: boolean;
      }[];
      hash?: string;
      document?: {
        title: string;
        root: string;
        nodes: (
          | {
              id: string;
              kind: "sequential";
              children: string[];
            }
          | {
              id: string;
              kind: "parallel";
              children: string[];
            }
          | {
              id: string;
              kind: "step";
              title: string;
              prompt: string;
            }
          | {
              id: string;
              kind: "tool_call";
              title: string;
              tool: string;
              arguments: {
                [k: string]: unknown;
              };
            }
          | {
              id: string;
              kind: "sub_dispatch";
              title: string;
              task: string;
              tools?: string[];
              scope?: (
                | "identity"
                | "fact"
                | "preference"
                | "belief"
                | "event"
                | "goal"
                | "constraint"
                | "capability"
                | "pattern"
              )[];
              skill?: string | null;
            }
          | {
              id: string;
              kind: "gate";
              title: string;
              question: string;
              expects?: "confirmation" | "text";
              options?: string[];
            }
        )[];
        result?: string | null;
        intent: {
          vocabulary: number;
          prose: string;
          frame: {
            verb: string;
            objects: {
              kind: string;
              ref: string;
            }[];
            constraints: {
              statement: string;
              hard: boolean;
            }[];
            criteria: string[];
            preferences: string[];
          };
          slots: {
            [k: string]: string | number | boolean | (string | number | boolean)[];
          };
          unknowns: {
            slot: string;
            severity: "blocking" | "preferred" | "optional";
            reason: string;
          }[];
          references: {
            memory: string;
            text: string;
            slot?: string;
          }[];
          confidence: number;
          budget: {
            tokens: number;
          } | null;
          deadline: string | null;
          procedure: {
            prompts: {
              system: string;
              user: string;
            }[];
            kind?: "reason" | "code" | "summarize" | "write" | "transform" | "classify" | "hard_reason";
            outputs?: number;
          };
          tools: {
            uri: string;
            name: string;
            schemaHash: string;
          }[];
          subSkills: {
            id: string;
            version: string;
            hash: string;
          }[];
          untrusted: boolean;
          compiledWith: {
            skill: {
              id: string;
              version: string;
              hash: string;
            };
            model: string;
            cortexRoot: string;
          };
        };
        budget: number;
        [k: string]: unknown;
      };
      amended: boolean;
      changes: {
        what: string;
        before?: string;
        after?: string;
      }[];
      progress: {
        node: string;
        state:
          | "pending"
          | "running"
          | "approving"
          | "asking"
          | "stumbled"
          | "held"
          | "done"
          | "skipped"
          | "failed"
          | "stopped";
        attempts: number;
        output: string;
        skippable: boolean;
      }[];
      spent: number;
      note?: string;
      envelopes: {
        plan: string;
        act: "transition" | "amendment" | "acceptance" | "revision";
        from:
          | "drafting"
          | "proposed"
          | "clarifying"
          | "accepted"
          | "executing"
          | "completed"
          | "failed"
          | "cancelled"
          | null;
        to:
          | "drafting"
          | "proposed"
          | "clarifying"
          | "accepted"
          | "executing"
          | "completed"
          | "failed"
          | "cancelled";
        by: "owner" | "agent" | "dormouse";
        hash: string | null;
        previous: string | null;
        at: string;
        key: string;
        signature: string;
      }[];
    };
  };
  "POST /api/plans/{id}/cancel": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      id: string;
      title: string;
      status:
        | "drafting"
        | "proposed"
        | "clarifying"
        | "accepted"
        | "executing"
        | "completed"
        | "failed"
        | "cancelled"
        | "waiting"
        | "halted";
      state:
        | "drafting"
        | "proposed"
        | "clarifying"
        | "accepted"
        | "executing"
        | "completed"
        | "failed"
        | "cancelled";
      conversation: string;
      at: string;
      request: string;
      drafting: boolean;
      imported: boolean;
      questions: {
        slot?: string;
        prompt: string;
        options: string[];
        required: boolean;
      }[];
      hash?: string;
      document?: {
        title: string;
        root: string;
        nodes: (
          | {
              id: string;
              kind: "sequential";
              children: string[];
            }
          | {
              id: string;
              kind: "parallel";
              children: string[];
            }
          | {
              id: string;
              kind: "step";
              title: string;
              prompt: string;
            }
          | {
              id: string;
              kind: "tool_call";
              title: string;
              tool: string;
              arguments: {
                [k: string]: unknown;
              };
            }
          | {
              id: string;
              kind: "sub_dispatch";
              title: string;
              task: string;
              tools?: string[];
              scope?: (
                | "identity"
                | "fact"
                | "preference"
                | "belief"
                | "event"
                | "goal"
                | "constraint"
                | "capability"
                | "pattern"
              )[];
              skill?: string | null;
            }
          | {
              id: string;
              kind: "gate";
              title: string;
              question: string;
              expects?: "confirmation" | "text";
              options?: string[];
            }
        )[];
        result?: string | null;
        intent: {
          vocabulary: number;
          prose: string;
          frame: {
            verb: string;
            objects: {
              kind: string;
              ref: string;
            }[];
            constraints: {
              statement: string;
              hard: boolean;
            }[];
            criteria: string[];
            preferences: string[];
          };
          slots: {
            [k: string]: string | number | boolean | (string | number | boolean)[];
          };
          unknowns: {
            slot: string;
            severity: "blocking" | "preferred" | "optional";
            reason: string;
          }[];
          references: {
            memory: string;
            text: string;
            slot?: string;
          }[];
          confidence: number;
          budget: {
            tokens: number;
          } | null;
          deadline: string | null;
          procedure: {
            prompts: {
              system: string;
              user: string;
            }[];
            kind?: "reason" | "code" | "summarize" | "write" | "transform" | "classify" | "hard_reason";
            outputs?: number;
          };
          tools: {
            uri: string;
            name: string;
            schemaHash: string;
          }[];
          subSkills: {
            id: string;
            version: string;
            hash: string;
          }[];
          untrusted: boolean;
          compiledWith: {
            skill: {
              id: string;
              version: string;
              hash: string;
            };
            model: string;
            cortexRoot: string;
          };
        };
        budget: number;
        [k: string]: unknown;
      };
      amended: boolean;
      changes: {
        what: string;
        before?: string;
        after?: string;
      }[];
      progress: {
        node: string;
        state:
          | "pending"
          | "running"
          | "approving"
          | "asking"
          | "stumbled"
          | "held"
          | "done"
          | "skipped"
          | "failed"
          | "stopped";
        attempts: number;
        output: string;
        skippable: boolean;
      }[];
      spent: number;
      note?: string;
      envelopes: {
        plan: string;
        act: "transition" | "amendment" | "acceptance" | "revision";
        from:
          | "drafting"
          | "proposed"
          | "clarifying"
          | "accepted"
          | "executing"
          | "completed"
          | "failed"
          | "cancelled"
          | null;
        to:
          | "drafting"
          | "proposed"
          | "clarifying"
          | "accepted"
          | "executing"
          | "completed"
          | "failed"
          | "cancelled";
        by: "owner" | "agent" | "dormouse";
        hash: string | null;
        previous: string | null;
        at: string;
        key: string;
        signature: string;
      }[];
    };
  };
  "POST /api/plans/{id}/correct": {
    request: {
      params: {
        id: string;
      };
      body: {
        text: string;
      };
    };
    response: {
      id: string;
      title: string;
      status:
        | "drafting"
        | "proposed"
        | "clarifying"
        | "accepted"
        | "executing"
        | "completed"
        | "failed"
        | "cancelled"
        | "waiting"
        | "halted";
      state:
        | "drafting"
        | "proposed"
        | "clarifying"
        | "accepted"
        | "executing"
        | "completed"
        | "failed"
        | "cancelled";
      conversation: string;
      at: string;
      request: string;
      drafting: boolean;
      imported: boolean;
      questions: {
        slot?: string;
        prompt: string;
        options: string[];
        required: boolean;
      }[];
      hash?: string;
      document?: {
        title: string;
        root: string;
        nodes: (
          | {
              id: string;
              kind: "sequential";
              children: string[];
            }
          | {
              id: string;
              kind: "parallel";
              children: string[];
            }
          | {
              id: string;
              kind: "step";
              title: string;
              prompt: string;
            }
          | {
              id: string;
              kind: "tool_call";
              title: string;
              tool: string;
              arguments: {
                [k: string]: unknown;
              };
            }
          | {
              id: string;
              kind: "sub_dispatch";
              title: string;
              task: string;
              tools?: string[];
              scope?: (
                | "identity"
                | "fact"
                | "preference"
                | "belief"
                | "event"
                | "goal"
                | "constraint"
                | "capability"
                | "pattern"
              )[];
              skill?: string | null;
            }
          | {
              id: string;
              kind: "gate";
              title: string;
              question: string;
              expects?: "confirmation" | "text";
              options?: string[];
            }
        )[];
        result?: string | null;
        intent: {
          vocabulary: number;
          prose: string;
          frame: {
            verb: string;
            objects: {
              kind: string;
              ref: string;
            }[];
            constraints: {
              statement: string;
              hard: boolean;
            }[];
            criteria: string[];
            preferences: string[];
          };
          slots: {
            [k: string]: string | number | boolean | (string | number | boolean)[];
          };
          unknowns: {
            slot: string;
            severity: "blocking" | "preferred" | "optional";
            reason: string;
          }[];
          references: {
            memory: string;
            text: string;
            slot?: string;
          }[];
          confidence: number;
          budget: {
            tokens: number;
          } | null;
          deadline: string | null;
          procedure: {
            prompts: {
              system: string;
              user: string;
            }[];
            kind?: "reason" | "code" | "summarize" | "write" | "transform" | "classify" | "hard_reason";
            outputs?: number;
          };
          tools: {
            uri: string;
            name: string;
            schemaHash: string;
          }[];
          subSkills: {
            id: string;
            version: string;
            hash: string;
          }[];
          untrusted: boolean;
          compiledWith: {
            skill: {
              id: string;
              version: string;
              hash: string;
            };
            model: string;
            cortexRoot: string;
          };
        };
        budget: number;
        [k: string]: unknown;
      };
      amended: boolean;
      changes: {
        what: string;
        before?: string;
        after?: string;
      }[];
      progress: {
        node: string;
        state:
          | "pending"
          | "running"
          | "approving"
          | "asking"
          | "stumbled"
          | "held"
          | "done"
          | "skipped"
          | "failed"
          | "stopped";
        attempts: number;
        output: string;
        skippable: boolean;
      }[];
      spent: number;
      note?: string;
      envelopes: {
        plan: string;
        act: "transition" | "amendment" | "acceptance" | "revision";
        from:
          | "drafting"
          | "proposed"
          | "clarifying"
          | "accepted"
          | "executing"
          | "completed"
          | "failed"
          | "cancelled"
          | null;
        to:
          | "drafting"
          | "proposed"
          | "clarifying"
          | "accepted"
          | "executing"
          | "completed"
          | "failed"
          | "cancelled";
        by: "owner" | "agent" | "dormouse";
        hash: string | null;
        previous: string | null;
        at: string;
        key: string;
        signature: string;
      }[];
    };
  };
  "POST /api/plans/{id}/keep": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      id: string;
      title: string;
      status:
        | "drafting"
        | "proposed"
        | "clarifying"
        | "accepted"
        | "executing"
        | "completed"
        | "failed"
        | "cancelled"
        | "waiting"
        | "halted";
      state:
        | "drafting"
        | "proposed"
        | "clarifying"
        | "accepted"
        | "executing"
        | "completed"
        | "failed"
        | "cancelled";
      conversation: string;
      at: string;
      request: string;
      drafting: boolean;
      imported: boolean;
      questions: {
        slot?: string;
        prompt: string;
        options: string[];
        required: boolean;
      }[];
      hash?: string;
      document?: {
        title: string;
        root: string;
        nodes: (
          | {
              id: string;
              kind: "sequential";
              children: string[];
            }
          | {
              id: string;
              kind: "parallel";
              children: string[];
            }
          | {
              id: string;
              kind: "step";
              title: string;
              prompt: string;
            }
          | {
              id: string;
              kind: "tool_call";
              title: string;
              tool: string;
              arguments: {
                [k: string]: unknown;
              };
            }
          | {
              id: string;
              kind: "sub_dispatch";
              title: string;
              task: string;
              tools?: string[];
              scope?: (
                | "identity"
                | "fact"
                | "preference"
                | "belief"
                | "event"
                | "goal"
                | "constraint"
                | "capability"
                | "pattern"
              )[];
              skill?: string | null;
            }
          | {
              id: string;
              kind: "gate";
              title: string;
              question: string;
              expects?: "confirmation" | "text";
              options?: string[];
            }
        )[];
        result?: string | null;
        intent: {
          vocabulary: number;
          prose: string;
          frame: {
            verb: string;
            objects: {
              kind: string;
              ref: string;
            }[];
            constraints: {
              statement: string;
              hard: boolean;
            }[];
            criteria: string[];
            preferences: string[];
          };
          slots: {
            [k: string]: string | number | boolean | (string | number | boolean)[];
          };
          unknowns: {
            slot: string;
            severity: "blocking" | "preferred" | "optional";
            reason: string;
          }[];
          references: {
            memory: string;
            text: string;
            slot?: string;
          }[];
          confidence: number;
          budget: {
            tokens: number;
          } | null;
          deadline: string | null;
          procedure: {
            prompts: {
              system: string;
              user: string;
            }[];
            kind?: "reason" | "code" | "summarize" | "write" | "transform" | "classify" | "hard_reason";
            outputs?: number;
          };
          tools: {
            uri: string;
            name: string;
            schemaHash: string;
          }[];
          subSkills: {
            id: string;
            version: string;
            hash: string;
          }[];
          untrusted: boolean;
          compiledWith: {
            skill: {
              id: string;
              version: string;
              hash: string;
            };
            model: string;
            cortexRoot: string;
          };
        };
        budget: number;
        [k: string]: unknown;
      };
      amended: boolean;
      changes: {
        what: string;
        before?: string;
        after?: string;
      }[];
      progress: {
        node: string;
        state:
          | "pending"
          | "running"
          | "approving"
          | "asking"
          | "stumbled"
          | "held"
          | "done"
          | "skipped"
          | "failed"
          | "stopped";
        attempts: number;
        output: string;
        skippable: boolean;
      }[];
      spent: number;
      note?: string;
      envelopes: {
        plan: string;
        act: "transition" | "amendment" | "acceptance" | "revision";
        from:
          | "drafting"
          | "proposed"
          | "clarifying"
          | "accepted"
          | "executing"
          | "completed"
          | "failed"
          | "cancelled"
          | null;
        to:
          | "drafting"
          | "proposed"
          | "clarifying"
          | "accepted"
          | "executing"
          | "completed"
          | "failed"
          | "cancelled";
        by: "owner" | "agent" | "dormouse";
        hash: string | null;
        previous: string | null;
        at: string;
        key: string;
        signature: string;
      }[];
    };
  };
  "GET /api/profile": {
    request: {};
    response: {
      name: string;
      timezone?: string;
      fixedZone: boolean;
      introduced: boolean;
    };
  };
  "PATCH /api/profile": {
    request: {
      body: {
        name?: string;
        timezone?: string;
        fixedZone?: boolean;
        introduced?: boolean;
      };
    };
    response: {
      name: string;
      timezone?: string;
      fixedZone: boolean;
      introduced: boolean;
    };
  };
  "GET /api/recall": {
    request: {
      query: {
        q: string;
        limit?: number;
        scope?: string;
      };
    };
    response: {
      hits: (
        | {
            id: string;
            text: string;
            score: number;
            outdated: boolean;
            kind: "memory";
            type: string;
            source: {
              author: "user" | "agent" | "write-back" | "consolidation";
              at: string;
              message?: {
                id: string;
                channel: string;
                conversation: string;
                quote: string;
              };
            };
            contradictions: {
              id: string;
              text: string;
            }[];
          }
        | {
            id: string;
            text: string;
            score: number;
            outdated: boolean;
            kind: "message";
            conversation: string;
            role: string;
            speaker?: string;
            at: string;
          }
      )[];
    };
  };
  "GET /api/rooms": {
    request: {};
    response: {
      rooms: {
        id: string;
        name: string;
        scope: string;
        shares: {
          kind: "memory" | "file";
          what: string;
          stale: boolean;
        }[];
      }[];
    };
  };
  "DELETE /api/rooms/{room}/data": {
    request: {
      params: {
        room: string;
      };
      query?: {
        preview?: string;
      };
    };
    response: {
      messages: number;
      items: {
        kind: string;
        id: string;
        text?: string;
      }[];
    };
  };
  "DELETE /api/rooms/{room}/shares": {
    request: {
      params: {
        room: string;
      };
      query: {
        what: string;
      };
    };
    response: {
      id: string;
      name: string;
      scope: string;
      shares: {
        kind: "memory" | "file";
        what: string;
        stale: boolean;
      }[];
    };
  };
  "POST /api/rooms/{room}/shares": {
    request: {
      params: {
        room: string;
      };
      body: {
        what: string;
      };
    };
    response: {
      id: string;
      name: string;
      scope: string;
      shares: {
        kind: "memory" | "file";
        what: string;
        stale: boolean;
      }[];
    };
  };
  "GET /api/runs/{id}/memories": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      outcome?: "completed" | "incomplete" | "waiting" | "stopped" | "failed" | "factual_error";
      memories: Memory[];
    };
  };
  "POST /api/runs/{id}/retry": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      run: string;
    };
  };
  "POST /api/runs/{id}/speech": {
    request: {
      params: {
        id: string;
      };
      query?: {
        from?: string;
      };
    };
    response: unknown;
  };
  "POST /api/runs/{id}/stop": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      status: "completed" | "incomplete" | "waiting" | "stopped" | "failed";
    };
  };
  "GET /api/runs/{id}/transcript": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      text?: string;
      pending: boolean;
    };
  };
  "POST /api/runs/{id}/wrong": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      outcome?: "completed" | "incomplete" | "waiting" | "stopped" | "failed" | "factual_error";
      memories: Memory[];
    };
  };
  "GET /api/salience": {
    request: {};
    response: {
      weights: {
        [k: string]: number;
      };
    };
  };
  "GET /api/schedules": {
    request: {
      query?: {
        finished?: string;
      };
    };
    response: {
      schedules: {
        id: string;
        kind: "reminder" | "task";
        text: string;
        state: "active" | "paused" | "finished";
        next: string | null;
        due: string | null;
        cron: string | null;
        every: string | null;
        timezone: string;
        conversation: string | null;
        to: string | null;
        place: string;
      }[];
      running: string[];
    };
  };
  "POST /api/schedules": {
    request: {
      body: {
        at?: string;
        every?: string;
        cron?: string;
        timezone?: string;
        kind: "reminder" | "task";
        text: string;
        to?: string;
        conversation?: string;
      };
    };
    response: {
      id: string;
      kind: "reminder" | "task";
      text: string;
      state: "active" | "paused" | "finished";
      next: string | null;
      due: string | null;
      cron: string | null;
      every: string | null;
      timezone: string;
      conversation: string | null;
      to: string | null;
      place: string;
    };
  };
  "POST /api/schedules/preview": {
    request: {
      body: {
        at?: string;
        every?: string;
        cron?: string;
        timezone?: string;
        from?: string;
        count?: number;
      };
    };
    response: {
      times: string[];
    };
  };
  "DELETE /api/schedules/{id}": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      id: string;
    };
  };
  "GET /api/schedules/{id}": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      id: string;
      kind: "reminder" | "task";
      text: string;
      state: "active" | "paused" | "finished";
      next: string | null;
      due: string | null;
      cron: string | null;
      every: string | null;
      timezone: string;
      conversation: string | null;
      to: string | null;
      place: string;
      runs: {
        status:
          | "queued"
          | "running"
          | "quiet"
          | "skipped"
          | "completed"
          | "incomplete"
          | "waiting"
          | "stopped"
          | "failed";
        due: string;
        at: string;
        late: boolean;
        reason?: string;
        notes?: string[];
      }[];
    };
  };
  "PATCH /api/schedules/{id}": {
    request: {
      params: {
        id: string;
      };
      body: {
        at?: string;
        every?: string;
        cron?: string;
        timezone?: string;
        text?: string;
        to?: string;
      };
    };
    response: {
      id: string;
      kind: "reminder" | "task";
      text: string;
      state: "active" | "paused" | "finished";
      next: string | null;
      due: string | null;
      cron: string | null;
      every: string | null;
      timezone: string;
      conversation: string | null;
      to: string | null;
      place: string;
    };
  };
  "POST /api/schedules/{id}/pause": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      id: string;
      kind: "reminder" | "task";
      text: string;
      state: "active" | "paused" | "finished";
      next: string | null;
      due: string | null;
      cron: string | null;
      every: string | null;
      timezone: string;
      conversation: string | null;
      to: string | null;
      place: string;
    };
  };
  "POST /api/schedules/{id}/resume": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      id: string;
      kind: "reminder" | "task";
      text: string;
      state: "active" | "paused" | "finished";
      next: string | null;
      due: string | null;
      cron: string | null;
      every: string | null;
      timezone: string;
      conversation: string | null;
      to: string | null;
      place: string;
    };
  };
  "POST /api/schedules/{id}/run": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      id: string;
      kind: "reminder" | "task";
      text: string;
      state: "active" | "paused" | "finished";
      next: string | null;
      due: string | null;
      cron: string | null;
      every: string | null;
      timezone: string;
      conversation: string | null;
      to: string | null;
      place: string;
    };
  };
  "GET /api/secrets": {
    request: {};
    response: {
      secrets: {
        name: string;
        destination: string;
        at: string;
      }[];
    };
  };
  "DELETE /api/secrets/{name}": {
    request: {
      params: {
        name: string;
      };
    };
    response: {
      name: string;
    };
  };
  "PUT /api/secrets/{name}": {
    request: {
      params: {
        name: string;
      };
      body: {
        value: string;
        destination: string;
      };
    };
    response: {
      name: string;
      destination: string;
    };
  };
  "GET /api/skills": {
    request: {};
    response: {
      skills: {
        name: string;
        description: string;
        untrusted: boolean;
      }[];
      failed: {
        name: string;
        cause: string;
      }[];
    };
  };
  "POST /api/skills/compile": {
    request: {
      body: {
        source: string;
      };
    };
    response: {
      hash: string;
      id: string;
      version: string;
      display: string;
      description: string;
      verbs: string[];
      tools: string[];
    };
  };
  "GET /api/tasks": {
    request: {};
    response: {
      tasks: {
        id: string;
        name?: string;
        title: string;
        status: "running" | "completed" | "incomplete" | "waiting" | "stopped" | "failed";
        conversation: string;
        run?: string;
        at: string;
      }[];
    };
  };
  "POST /api/tasks": {
    request: {
      body: {
        task: string;
        conversation?: string;
      };
    };
    response: {
      id: string;
      name?: string;
      title: string;
      status: "running" | "completed" | "incomplete" | "waiting" | "stopped" | "failed";
      conversation: string;
      run?: string;
      at: string;
    };
  };
  "DELETE /api/tasks/{id}": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      id: string;
    };
  };
  "POST /api/tasks/{id}/cancel": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      id: string;
      name?: string;
      title: string;
      status: "running" | "completed" | "incomplete" | "waiting" | "stopped" | "failed";
      conversation: string;
      run?: string;
      at: string;
    };
  };
  "POST /api/tasks/{id}/reply": {
    request: {
      params: {
        id: string;
      };
      body: {
        text: string;
      };
    };
    response: {
      id: string;
      name?: string;
      title: string;
      status: "running" | "completed" | "incomplete" | "waiting" | "stopped" | "failed";
      conversation: string;
      run?: string;
      at: string;
    };
  };
  "POST /api/telegram": {
    request: {};
    response: {
      method?: string;
    };
  };
  "GET /api/threads": {
    request: {
      query?: {
        invited_rooms?: string;
      };
    };
    response: {
      rooms: {
        key: string;
        id: string;
      }[];
      withdrawn: string[];
    };
  };
  "GET /api/threads/{room}": {
    request: {
      params: {
        room: string;
      };
    };
    response: {
      room: {
        key: string;
        id: string;
        name: string | null;
        alias: string | null;
      };
      threads: {
        id: string;
        version: string;
        messages: number;
        bytes: number;
        participants: string[];
        summary?: string;
        lastAt: number;
      }[];
      withdrawn: string[];
    };
  };
  "GET /api/threads/{room}/{thread}": {
    request: {
      params: {
        room: string;
        thread: string;
      };
    };
    response: unknown;
  };
  "GET /api/usage": {
    request: {
      query?: {
        days?: number;
      };
    };
    response: {
      plan: {
        name: string;
        limits: {
          messagesPerMinute: number;
          dailyTokens: number;
          storageMb: number;
          schedules: number;
        };
      };
      storedBytes: number;
      cap: number;
      left: number;
      liftsAt: string;
      usage: {
        input: number;
        cached: number;
        cacheWritten: number;
        output: number;
        tokens: number;
        calls: number;
        cost: number | null;
        unpriced: number;
        day: string;
        model: string;
        cause: string;
        estimated: number;
        ownKey: number;
      }[];
    };
  };
  "GET /api/voice": {
    request: {};
    response: {
      maxSeconds?: number;
      replies?: "auto" | "always" | "never";
    };
  };
  "POST /api/voice/messages": {
    request: {
      query?: {
        conversation?: string;
        id?: string;
        timezone?: string;
        agent?: string;
        model?: string;
      };
      body: Blob;
    };
    response: {
      run: string;
      conversation: string;
    };
  };
  "GET /api/webhooks": {
    request: {};
    response: {
      webhooks: {
        name: string;
        url: string;
        secret?: string;
        paused: boolean;
        runs: {
          status:
            | "queued"
            | "running"
            | "quiet"
            | "skipped"
            | "completed"
            | "incomplete"
            | "waiting"
            | "stopped"
            | "failed";
          due: string;
          at: string;
          late: boolean;
          reason?: string;
          notes?: string[];
        }[];
      }[];
    };
  };
  "GET /api/webhooks/{name}": {
    request: {
      params: {
        name: string;
      };
    };
    response: {
      name: string;
      url: string;
      secret?: string;
      paused: boolean;
      runs: {
        status:
          | "queued"
          | "running"
          | "quiet"
          | "skipped"
          | "completed"
          | "incomplete"
          | "waiting"
          | "stopped"
          | "failed";
        due: string;
        at: string;
        late: boolean;
        reason?: string;
        notes?: string[];
      }[];
    };
  };
  "POST /api/webhooks/{name}/pause": {
    request: {
      params: {
        name: string;
      };
    };
    response: {
      name: string;
      url: string;
      secret?: string;
      paused: boolean;
      runs: {
        status:
          | "queued"
          | "running"
          | "quiet"
          | "skipped"
          | "completed"
          | "incomplete"
          | "waiting"
          | "stopped"
          | "failed";
        due: string;
        at: string;
        late: boolean;
        reason?: string;
        notes?: string[];
      }[];
    };
  };
  "POST /api/webhooks/{name}/resume": {
    request: {
      params: {
        name: string;
      };
    };
    response: {
      name: string;
      url: string;
      secret?: string;
      paused: boolean;
      runs: {
        status:
          | "queued"
          | "running"
          | "quiet"
          | "skipped"
          | "completed"
          | "incomplete"
          | "waiting"
          | "stopped"
          | "failed";
        due: string;
        at: string;
        late: boolean;
        reason?: string;
        notes?: string[];
      }[];
    };
  };
  "POST /api/webhooks/{name}/rotate": {
    request: {
      params: {
        name: string;
      };
    };
    response: {
      name: string;
      url: string;
      secret?: string;
      paused: boolean;
      runs: {
        status:
          | "queued"
          | "running"
          | "quiet"
          | "skipped"
          | "completed"
          | "incomplete"
          | "waiting"
          | "stopped"
          | "failed";
        due: string;
        at: string;
        late: boolean;
        reason?: string;
        notes?: string[];
      }[];
    };
  };
  "GET /healthz": {
    request: {};
    response: {
      status: "ok";
      warnings: string[];
    };
  };
  "POST /mcp": {
    request: {
      body: {
        [k: string]: unknown;
      };
    };
    response: {
      jsonrpc: "2.0";
      [k: string]: unknown;
    };
  };
  "POST /v1/chat/completions": {
    request: {
      headers?: {
        "x-stainless-retry-count"?: string;
      };
      body: {
        model: string;
        messages: {
          role: "system" | "developer" | "user" | "assistant" | "tool" | "function";
          content?:
            | (
                | {
                    type: "text";
                    text: string;
                  }
                | {
                    type: "refusal";
                  }
                | {
                    type: "image_url";
                    image_url: {
                      url: string;
                    };
                  }
                | {
                    type: "file";
                    file: {
                      file_data: string;
                      filename?: string;
                    };
                  }
              )[]
            | null;
          tool_calls?:
            | {
                id: string;
                function?: {
                  name: string;
                  arguments?: string | null;
                };
              }[]
            | null;
          tool_call_id?: string | null;
        }[];
        stream?: boolean | null;
        stream_options?: {
          include_usage?: boolean | null;
        } | null;
        n?: 1 | null;
        tools?:
          | {
              function?: {
                name: string;
                description?: string | null;
                parameters?: {
                  [k: string]: unknown;
                } | null;
              };
            }[]
          | null;
        tool_choice?:
          | "auto"
          | "none"
          | "required"
          | {
              function: {
                name: string;
              };
            }
          | {
              allowed_tools: {
                mode: "auto" | "required";
                tools: {
                  function: {
                    name: string;
                  };
                }[];
              };
            }
          | null;
        parallel_tool_calls?: boolean | null;
        response_format?: {
          type: string;
          json_schema?: {
            name?: string | null;
            schema?: {
              [k: string]: unknown;
            } | null;
            strict?: boolean | null;
          } | null;
        } | null;
      };
    };
    response: unknown;
  };
  "GET /v1/models": {
    request: {};
    response: {
      object: "list";
      data: {
        id: string;
        object: "model";
        name: string;
        created: number;
        owned_by: string;
      }[];
    };
  };
  "GET /v1/models/{id}": {
    request: {
      params: {
        id: string;
      };
    };
    response: {
      id: string;
      object: "model";
      name: string;
      created: number;
      owned_by: string;
    };
  };
};
export type Manifest = {
  root: string;
  entries: number;
  journal: string;
  memories: string;
  edges: string;
};
export type ApiKey = {
  id: string;
  name: string;
  hint: string;
  scopes: (
    | "all"
    | "chat"
    | "memory"
    | "memory:read"
    | "files"
    | "files:read"
    | "config"
    | "config:read"
    | "threads"
    | "mcp"
    | "mcp:read"
    | "connect"
  )[];
  createdAt: string;
  expiresAt: string | null;
  usedAt: string | null;
};
