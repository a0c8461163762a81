import { dataFolder } from '../../core/paths.ts';
import type { Project } from './project.ts';
import type { Sandbox } from './sandbox/sandbox.ts';
import { chooseRoot, type ProjectSettings, type Surroundings } from './settings.ts';

/** What one server is told to protect, the other on that root must not show, as git would in a diff. */
const openSites = new Set<Site>();

/** Where a server works. This is all that it needs at start-up; the rest is loaded by its first call. */
export class Site {
  readonly root: string;
  readonly settings: ProjectSettings;
  readonly host: Surroundings;
  readonly dataFolder = dataFolder();
  #project: Promise<Project> | undefined;
  #sandbox: Promise<Sandbox> | undefined;

  constructor(settings: ProjectSettings, host: Surroundings) {
    this.root = chooseRoot(settings, host);
    this.settings = settings;
    this.host = host;
    openSites.add(this);
  }

  /** The patterns that this server, or another on its root, is told to protect. */
  get protect(): string[] {
    return [...openSites].flatMap(({ root, settings }) => (root === this.root && settings.protect) || []);
  }

  project(): Promise<Project> {
    this.#project ??= import('./project.ts').then((loaded) => new loaded.Project(this));
    return this.#project;
  }

  sandbox(): Promise<Sandbox> {
    this.#sandbox ??= import('./sandbox/sandbox.ts').then(
      async (loaded) => new loaded.Sandbox(await this.project()),
    );
    return this.#sandbox;
  }

  async close(): Promise<void> {
    openSites.delete(this);
    await (await this.#sandbox)?.close();
  }
}
