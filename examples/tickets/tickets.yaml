openapi: 3.0.3
info:
  title: Tickets
  version: 1.0.0
security:
  - token: []
paths:
  /tickets:
    get:
      operationId: listTickets
      summary: List support tickets (工单), the newest first.
      parameters:
        - name: status
          in: query
          schema: { $ref: "#/components/schemas/Status" }
      responses:
        "200":
          description: The tickets.
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Ticket" } }
    post:
      operationId: createTicket
      summary: Open a support ticket (创建工单).
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Ticket" }
      responses:
        "201": { $ref: "#/components/responses/Ticket" }
  /tickets/{id}:
    parameters:
      - { name: id, in: path, required: true, schema: { type: integer } }
    get:
      operationId: getTicket
      summary: Get one ticket.
      responses:
        "200": { $ref: "#/components/responses/Ticket" }
    delete:
      operationId: deleteTicket
      summary: Delete a ticket for good.
      responses:
        "204": { description: It is gone. }
  /users/{id}:
    get:
      operationId: getUser
      summary: Look up a user (查询用户).
      parameters:
        - { name: id, in: path, required: true, description: Such as u1., schema: { type: string } }
      responses:
        "200": { description: The user. }
components:
  securitySchemes:
    token: { type: http, scheme: bearer }
  responses:
    Ticket:
      description: The ticket.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Ticket" }
  schemas:
    Status:
      type: string
      enum: [open, closed]
    Ticket:
      type: object
      required: [id, title]
      properties:
        id: { type: integer, readOnly: true }
        title: { type: string, minLength: 1 }
        description: { type: string }
        priority: { type: string, enum: [low, normal, high], default: normal }
        status: { $ref: "#/components/schemas/Status" }
        assignee: { type: string, description: The id of a user. }
